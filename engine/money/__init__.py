"""What requests cost: prices, and totals of tokens that can be priced again at any time."""
