"""Finding faces and fitting the shape model to them."""
