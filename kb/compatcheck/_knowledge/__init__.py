"""What compatcheck knows: the data folder, its lint rules, and the index that is compiled from it."""
