"""What goes over the air: the messages, their airtime, and the network servers' codec."""
