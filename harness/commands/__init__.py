"""The commands that are not a grid."""
