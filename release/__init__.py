"""What `make install` and `make package` add to the programs."""
