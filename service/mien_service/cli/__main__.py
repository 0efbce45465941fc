"""`python -m mien_service.cli` is `mien`."""

from mien_service.cli import main

main(prog_name="mien")
