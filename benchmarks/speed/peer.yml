# The peer. PyPI's dlib-bin has no BLAS and is far slower, so it would flatter Mien.
name: peer
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - dlib=20.*=cpu*
  - face_recognition=1.3.0
  - setuptools<80 # face_recognition_models imports pkg_resources.
