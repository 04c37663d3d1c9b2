"""The Judge lab page: trying prompts on labelled turn endings."""
