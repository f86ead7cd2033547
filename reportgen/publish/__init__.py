"""Takes what is rendered to where people read it: the site to a host, and release notes to a release.
It adds to what is there, and needs neither a browser nor torch."""
