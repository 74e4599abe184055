"""Small tools that know nothing of pictures, networks or rings."""
