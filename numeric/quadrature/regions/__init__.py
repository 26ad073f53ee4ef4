"""From a kernel on its region to smooth pieces on all of R^n."""
