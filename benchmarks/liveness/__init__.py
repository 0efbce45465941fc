"""Who gets through a default door: pictures, and real people."""
