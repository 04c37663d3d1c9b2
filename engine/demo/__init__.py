"""The real dsh runtime with a scripted model, in a throwaway home."""
