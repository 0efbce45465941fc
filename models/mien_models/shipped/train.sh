#!/usr/bin/env bash
# Remakes flexible.npz:  train.sh DATA BACKGROUNDS [more options of mien train]
# Then paper.npz, which takes that model's detector:  KIND=paper train.sh DATA BACKGROUNDS
# `python benchmarks/faceless.py BACKGROUNDS --training` gathers the backgrounds.
kind=${KIND:-flexible}
exec mien train "$1/london" "$1/canada" --backgrounds "$2" --kind "$kind" \
    --output "$(dirname "$0")/$kind.npz" \
    --licence "CC BY 4.0" \
    --credit "DeBruine and Jones 2017, Face Research Lab London Set, doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0" \
    --credit "DeBruine and Jones 2017, doi:10.6084/m9.figshare.4220517.v1, CC BY" \
    --notes "The points of Canada and of London's neutral front view are the publishers'. \
Those of London's other five views are model-labelled, by way of MediaPipe Face Mesh 0.10.21." \
    "${@:3}"
