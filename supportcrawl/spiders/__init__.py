"""One spider for each policy file. A site that needs code gets a subclass of `SiteSpider` in this folder."""
