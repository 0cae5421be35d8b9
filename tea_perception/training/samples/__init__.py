"""From labelled pictures to the batches that a network is trained on."""
