"""Wavefront OBJ and its MTL."""
