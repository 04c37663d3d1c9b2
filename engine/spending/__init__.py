"""Money's files and helper processes: listed prices, and the day's total."""
