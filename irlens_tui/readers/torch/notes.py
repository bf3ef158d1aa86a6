"""What the screen says where something is missing, or is not what it seems."""

CACHE_HIT = (
    "This came from a cache, so no pass ran and the graphs from before them are missing. Record again with "
    "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1, and under vLLM also VLLM_DISABLE_COMPILE_CACHE=1."
)
NOT_LOGGED_BY_CACHE_HIT = (
    "a cache hit does not log this step; record with TORCHINDUCTOR_FORCE_DISABLE_CACHES=1"
)
VLLM_WARM_START = (
    "a cache hit of vLLM does not log which subgraph a graph belongs to; "
    "record with VLLM_DISABLE_COMPILE_CACHE=1 TORCHINDUCTOR_FORCE_DISABLE_CACHES=1"
)
RELEASED_VLLM = (
    "This step holds all of Inductor's and vLLM's post-grad passes: this vLLM does not log them one by one. "
    "To step through them, record with VLLM_DEBUG_DUMP_PATH=dir and open that folder."
)
WITH_INDUCTOR = "Includes Inductor's own passes, which ran since the step before."
SKIPPED_PASSES = "Includes the passes with the missing numbers, which logged no graph."
PRE_GRAD_PASS = "Runs before AOTAutograd, and includes any of Inductor's pre-grad passes that ran before it."
NO_BEFORE = "The graph before this pass is not in the log, so there is nothing to compare with."
NO_GRAPH = "The graph that this code was generated from is not in the log."
DETACHED = "The log does not say which of the earlier graphs this was lowered from."
DDP_PIECE = "This is one piece of Dynamo's graph, which was split, as DDP does."
REUSED = "Nothing was compiled here: vLLM reuses the code of an earlier subgraph that is equal to this one."
NO_ID = "Logged outside any compile id, as export, AOTInductor and a program's own passes are."

CHAIN = (
    "These files are chained by content: each pass's output is the next one's input. "
    "vLLM does not store which subgraph and compile range they belong to."
)
INFERRED = "The file numbers do not pair this pass's inputs with its outputs, so the most alike were paired."
NO_AFTER = "No graph was written after this pass: it failed, or is still running."
ALL_PASSES = "This diff is the sum of the post-grad passes above."

NOT_IN_TRACE = "a trace does not hold this step; record with TORCH_LOGS=ir_pre_fusion,ir_post_fusion"
CODE_ALONE = "This is only the generated code. TORCH_TRACE=dir records its graphs too."
DRAWN_GRAPH = (
    "These files lack the order of a node's inputs (shown as a set), constants and source lines, "
    "so a change to those cannot be seen."
)
OUTER_PASS = f"This pass and the one above ran one inside the other, so they share changes. {DRAWN_GRAPH}"
PASS_INPUT = "No recorded pass gave this graph: it is another graph, or passes that write no file changed it."
