"""A book as a site and as a PDF, and the site's own pages. `writer` is the way in; `site` needs neither a browser
nor the drawing packages, so it can rebuild the pages of a hosted site."""
