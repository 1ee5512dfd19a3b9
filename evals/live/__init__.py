"""A real model in the real Claude Code, on a small project, across handoffs. See evals/README.md."""
