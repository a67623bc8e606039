"""What a run found, as plain records that files and pictures are made from."""
