"""What is selected and shown, and how the user got there."""
