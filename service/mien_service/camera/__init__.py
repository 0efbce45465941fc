"""`mien watch`: from cameras and video files to the service. The service never imports it."""
