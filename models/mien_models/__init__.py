"""Face models. Arrays in, arrays out: no web, SQL, environment or process code."""
