"""One before the move, one during it, and one after."""
