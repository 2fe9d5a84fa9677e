"""Pools on a real control plane, with folders for nodes. It is a package so that its fixtures end with it."""
