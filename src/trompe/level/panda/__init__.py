"""Panda3D's BAM and EGG files, and live scene graphs."""
