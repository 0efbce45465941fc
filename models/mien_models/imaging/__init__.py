"""Photos and the pictures decoded from them."""
