"""The records that storage and inference return. The API builds its replies from them."""
