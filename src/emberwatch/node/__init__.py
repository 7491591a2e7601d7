"""The field node: a detector, a durable outbox, and a link to the server."""
