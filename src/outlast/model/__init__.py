"""Plain typed data that the other layers pass around. Nothing here talks to a host."""
