"""Exits with 0 if the service in this container is ready."""

import http.client
import os
import ssl
import sys

port = int(os.environ.get("MIEN_PORT") or 8000)
if os.environ.get("MIEN_TLS_CERT"):
    # The certificate names the public host, and nothing secret is sent.
    service = http.client.HTTPSConnection(
        "127.0.0.1", port, context=ssl._create_unverified_context()
    )
else:
    service = http.client.HTTPConnection("127.0.0.1", port)
service.request("GET", "/readyz")
sys.exit(service.getresponse().status != 200)
