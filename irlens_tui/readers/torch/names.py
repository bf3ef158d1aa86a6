"""What torch and vLLM call their records."""

import re

START = "dynamo_start"
DYNAMO_GRAPH = "dynamo_output_graph"
RECOMPILE_REASONS = "recompile_reasons"
GRAPH_BREAK = "dynamo_graph_break_reason"
GUARDS = "dynamo_cpp_guards_str"
ERROR = "dynamo_error"
METRICS = "compilation_metrics"
BACKWARD_METRICS = "bwd_compilation_metrics"
RUNTIME_METRICS = ("compilation_metrics_runtime", "bwd_compilation_metrics_runtime")
OUTPUT_CODE = "inductor_output_code"
KERNEL_INFO = "triton_kernel_info"
NODE_MAPPINGS = "inductor_provenance_tracking_node_mappings"
KERNEL_STACKS = "inductor_provenance_tracking_kernel_stack_traces"
CACHE_HITS = ("fx_graph_cache_hit", "fx_graph_bundled_cache_hit", "aotautograd_cache_hit")
SCHEDULE = "inductor_collective_schedule"
TENSOR_META = "inductor_runtime_and_tensor_meta"
LIMIT_WARNING = "recompile_limit"
"""Our name for the warning that torch prints to stderr when a function is recompiled too often."""
TLPARSE_EVENTS = "chromium_events.json"
DDP_SPLIT = "optimize_ddp_split_graph"

VLLM_CONFIG = "vllm_compilation_config"
VLLM_RANGE = "vllm_piecewise_compile_start"
VLLM_END = "vllm_execution_code"
VLLM_PASS = re.compile(r"vllm_post_grad\.(?:(\d{1,9})\.)?(.+)", re.DOTALL)

INDUCTOR_PASS = "inductor_pass."
"""`record` logs a graph under this and a pass's name, after each pass that changed it."""
UNNAMED_PASSES = "inductor_pass.unnamed"
FUSION_REASONS = "inductor_fusion_reasons"
"""`record` logs the messages of TORCH_LOGS=fusion under this name, once for each graph."""

FUSION = ("before_fusion", "after_fusion")
"""Our names for the scheduler's nodes, which only TORCH_LOGS prints."""

PASS_GRAPH = re.compile(r"pass_(\d{1,9})_(.+)_(input|output)_graph\.dot")
"""A file of INDUCTOR_LOG_URL_FOR_GRAPH_XFORM: `pass_6_remove_noop_ops_input_graph.dot`."""

READ_BY_SCAN = (VLLM_CONFIG, VLLM_RANGE, KERNEL_INFO)
"""The tree or the kernel table needs their small JSON payloads."""

BULK = "inputs_and_shapes"
"""Our name for the kinds below. A compile can log thousands, so they are shown as one text."""
BULK_KINDS = frozenset(
    (
        "describe_source",
        "describe_storage",
        "describe_tensor",
        "create_symbol",
        "create_unbacked_symbol",
        "expression_created",
        "guard_added",
        "guard_added_fast",
        "symbolic_shape_specialization",
    )
)

JOINT = "aot_joint_graph"
FORWARD = "aot_forward_graph"
BACKWARD = "aot_backward_graph"
INFERENCE = "aot_inference_graph"
AFTER_POST_GRAD = ("inductor_post_grad_graph", "after_post_grad_graph", "after_recompile_post_grad")
BEFORE_PRE_GRAD = ("before_pre_grad_graph", "before_recompile_pre_grad")
BEFORE_POST_GRAD = ("before_post_grad_graph", "before_recompile_post_grad")
AFTER_PRE_GRAD = ("after_pre_grad_graph", "after_recompile_pre_grad")
SYNONYMS = {
    name: synonyms
    for synonyms in (BEFORE_PRE_GRAD, AFTER_PRE_GRAD, BEFORE_POST_GRAD, AFTER_POST_GRAD)
    for name in synonyms
}
"""A stage's name depends on the version of torch. In 2.9 it even differs between a cache miss and a hit."""
WITH_INPUT_NAMES = (DYNAMO_GRAPH, "inductor_pre_grad_graph", *BEFORE_PRE_GRAD, *AFTER_PRE_GRAD)
"""The stages whose inputs are named after the model's weights. Later ones only number them."""
TRACING = frozenset(
    (
        "compiled_autograd_graph_pre_reordering",
        "compiled_autograd_graph",
        "exported_program",
        DYNAMO_GRAPH,
        "inductor_pre_grad_graph",
        *BEFORE_PRE_GRAD,
        *AFTER_PRE_GRAD,
        INFERENCE,
        "before_joint_graph",
        "after_joint_graph",
        JOINT,
        FORWARD,
        BACKWARD,
    )
)
"""The stages up to AOTAutograd's output, which come once for each graph."""

REPRO, POST_GRAD_IN, PASS, POST_GRAD_OUT, FINAL_GRAPH, WRAPPER, KERNEL_CODE = range(7)
LOWERING = {
    "fx_graph_runnable": REPRO,
    "before_post_grad_graph": POST_GRAD_IN,
    "before_recompile_post_grad": POST_GRAD_IN,
    "after_post_grad_graph": POST_GRAD_OUT,
    "after_recompile_post_grad": POST_GRAD_OUT,
    "inductor_post_grad_graph": FINAL_GRAPH,
    OUTPUT_CODE: WRAPPER,
    "inductor_aot_wrapper_code": WRAPPER,
    "inductor_aot_kernel_code": KERNEL_CODE,
}
"""Inductor's stages with their order. They come once for the forward, and again for the backward."""

CODE = {
    OUTPUT_CODE: "python",
    "inductor_aot_wrapper_code": "cpp",
    "inductor_aot_kernel_code": "cpp",
}
"""Generated code, with its dialect."""

LOGGED_BY_CACHE_HIT = frozenset((DYNAMO_GRAPH, *CODE))
"""The steps that a cache hit always logs. Which of the others it logs depends on the version of torch."""

OVER_LIMIT = "RecompileLimitExceeded"
"""The `fail_type` of a compile that was one recompile too many, after which the job runs on."""
FATAL_LIMIT = "FailOnRecompileLimitHit"
UNSUPPORTED = "Unsupported"

DUMPED_RESULT = "AFTER_POST_GRAD"
_DUMPED_STAGES = (
    "pre_insert_deferred_runtime_asserts",
    "__compiled_fn_",
    "Captured_Graph",
    "before_split",
    "pre_split_module",
    "post_split_module",
    "after_split",
    "BEFORE_PRE_GRAD",
    "Joint_graph",
    "Forward_graph",
    "Backward_graph",
    "tensorify_python_scalars",
    "post_grad.",
    DUMPED_RESULT,
    "kernel_",
)
"""How the files of depyf's and vLLM's dumps start, in the order of the stages that write them."""
_CODE_OF_ONE_RUN = ("fx_graph_runnable", "full_code_for_", "__transformed_code_")
"""A script that repeats a graph among the job's environment; Dynamo's bytecode and guards, with addresses."""
_RUN_NUMBERS = re.compile(r"__compiled_fn_\d+(?:_[0-9a-f]{8}(?:_[0-9a-f]{4}){3}_[0-9a-f]{12})?|[._]\d+$")
"""`__compiled_fn_1_c6c2151f_3af7_4b0a_b07d_8a826bd46d43` or the end of `kernel_0` and `<eval_with_key>.7`."""
_BEFORE_OR_AFTER = re.compile(r"(before|after)_(.+)|(.+)_(before|after)", re.DOTALL)


def pair_side(name: str) -> tuple[str, str] | None:
    """Return ("before", "X") for `before_X` or `X_before`, and likewise for after."""
    match = _BEFORE_OR_AFTER.fullmatch(name) if "before" in name or "after" in name else None
    if match is None:
        return None
    prefix, after_prefix, before_suffix, suffix = match.groups()
    return (prefix, after_prefix) if prefix else (suffix, before_suffix)


def may_be_code(artifact: str) -> bool:
    """Say whether an artifact may be a graph or generated code that two runs should agree on."""
    if artifact in (BULK, NODE_MAPPINGS, KERNEL_STACKS):
        return False
    return not (is_dynamos(artifact) or artifact.startswith(_CODE_OF_ONE_RUN))


def dumped_order(name: str) -> int:
    """Return the place of a dumped file among the stages of a compile. Any other file comes last."""
    places = (place for place, start in enumerate(_DUMPED_STAGES) if name.startswith(start))
    return next(places, len(_DUMPED_STAGES))


def artifact_stem(name: str) -> str:
    """Return the name without the counters and ids that differ between runs, or "" if it has none."""
    stem = _RUN_NUMBERS.sub("#", name)
    return "" if stem == name else stem


def is_dynamos(name: str) -> bool:
    """Say whether the record is about the compile as a whole, even in the midst of a backend's work."""
    return name.startswith("dynamo_") or METRICS in name or name.endswith((RECOMPILE_REASONS, "_BYTECODE"))


def failure_kind(fail_type: str, fail_reason: str) -> str:
    """Return the type of a failure, with one name for the recompile limit.

    torch has had several names for that limit, and in some versions only the reason tells it.
    """
    is_limit = fail_type == UNSUPPORTED and fail_reason.startswith("Dynamo recompile limit exceeded")
    return OVER_LIMIT if is_limit or fail_type == "CacheLimitExceeded" else fail_type
