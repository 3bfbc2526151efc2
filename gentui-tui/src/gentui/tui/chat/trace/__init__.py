"""A thread's trace on the screen: a waterfall for each turn, and what each model call was sent."""
