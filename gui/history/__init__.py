"""The History page: past turns, and what other limits would have done."""
