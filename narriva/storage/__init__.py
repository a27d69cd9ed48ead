"""All that Narriva keeps on disk, and all its SQL. Nothing stored is ever run when it is read."""
