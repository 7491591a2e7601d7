"""What messages mean, and who is woken when.

Nothing here has a clock, thread or socket: each function works within a `Shift`, which gives it a
transaction and the time.
"""
