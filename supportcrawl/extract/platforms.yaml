# Profiles refine the generic method. docs/extraction.md describes the keys; the first profile that matches wins.
zendesk:
  markup: 'link[href*="zdassets.com/hc/"], script[src*="zdassets.com/hc/"], link[href*="/hc/theming_assets/"]'
  address: '/hc/[a-z]{2}(-[a-z0-9]+)?(/(articles|sections|categories)/\d|/?$)'
  container: [.article-body, '[itemprop=articleBody]', .article__body]
  id_pattern: '/hc/(?:[\w-]+/)?articles/(\d+)'
  listing_pattern: '/hc/[\w-]+(/(sections|categories)/\d|/?$)'
  prefix_pattern: '^/hc/[a-z]{2}(-[a-z0-9]+)?(?=/|$)'
  extra_prefixes: [/hc/articles/]
  deny: [/search/, /signin/, /requests/, /community/, /profiles/, /related/click/, /subscription/, /change_language/]
  deny_query: [return_to, sort_by]

intercom:
  markup: 'link[href*="intercomassets.com/"], script[src*="static.intercomassets.com/"], .intercom-force-break'
  address: '^https://intercom\.help/'
  container: [.article_body article, article.intercom-force-break, .article_body]
  drop: ['section[class*=related_articles]', .intercom-reaction-picker]
  id_pattern: '/articles/(\d+)'
  listing_pattern: '/collections/\d'
  prefix_pattern: '^.*?/[a-z]{2}(-[A-Za-z]+)?(?=/(articles|collections)/|/?$)'
  deny: [/search/, /tickets-portal/]
  deny_query: [q]

freshdesk:
  markup: 'link[href*="freshdesk.com/assets/"], script[src*="freshdesk.com/assets/"], .fw-content--single-article'
  address: '/support/solutions/(articles|folders)/\d'
  container: ['#article-body', .fw-content--single-article, .article-body]
  id_pattern: '/solutions/articles/(\d+)'
  listing_pattern: '/support/(home|solutions(/folders)?(/\d+)?)(/page/\d+)?/?$'
  prefix_pattern: '^(/[a-z]{2}(-[A-Za-z]+)?)?/support(?=/|$)'
  deny: [/search/, /login/, /signup/, /tickets/, /discussions/, /profile/, /hit/, /thumbs_up/, /thumbs_down/]

helpscout:
  markup: '#fullArticle, link[href*="d3eto7onm69fcz.cloudfront.net/assets/"]'
  address: '^https://[\w-]+\.helpscoutdocs\.com/'
  container: ['#fullArticle']
  drop: [.printArticle]
  id_pattern: '/article/(\d+)'
  listing_pattern: '/(category|collection)/\d'
  prefix_pattern: '^/'
  deny: [/search/, /contact/, /auth/]
  deny_query: [sort]

salesforce:
  markup: 'script[src*="/sfsites/"], link[href*="/sfsites/"], #auraLoadingBox'
  address: '^https://[\w.-]+\.(force|my\.site)\.com/'
  container: [.forceCommunityArticleLayout, .selfServiceArticleLayout, article.content]
  drop: [.test-id__field-label-container, .selfServiceArticleTopicList]
  id_pattern: '/s/articleView\?(?:[^#]*&)?id=([\w.-]+)'
  listing_pattern: '/s/(topic/|topiccatalog)'
  prefix_pattern: '^.*?/s(?=/|$)'
  deny: [/global-search/, /login/, /contactsupport/, /case/, /question/, /profile/, /group/]

confluence:
  markup: 'meta[name=ajs-confluence-flavour], meta[name=confluence-base-url], body#com-atlassian-confluence'
  address: '^https://[\w-]+\.atlassian\.net/wiki/'
  container: [.ak-renderer-document, '#main-content.wiki-content', .wiki-content]
  drop: ['#likes-and-labels-container', .toc-macro]
  id_pattern: '(?:/pages/|[?&]pageId=)(\d+)'
  prefix_pattern: '^.*?/(spaces|display)/[^/]+'
  deny: [/login.action/, /dosearchsite.action/, /diffpagesbyversion.action/, /viewpreviousversions.action/,
         /exportword/, /flyingpdf/, /people/, /label/, /history/]
  deny_query: [pageVersion, focusedCommentId, showComments]

gitbook:
  markup: 'meta[name=generator][content^=GitBook], meta[name=generator][content^=HonKit]'
  container: [.markdown-section, main]
  deny: [/~gitbook/, /~/]
  deny_query: [q, ask, fallback]

readme:
  markup: 'meta[name=readme-deploy], .rm-Article'
  container: [.rm-Article .rm-Markdown.markdown-body, .rm-Article]
  deny: [/login/, /logout/, /edit/, /suggested-edits/, /discuss/, /search/]

mintlify:
  markup: 'meta[name=generator][content^=Mintlify]'
  container: [.mdx-content, '#content-area']
  deny: [/login/, /_mintlify/]

docusaurus:
  markup: 'meta[name=generator][content^=Docusaurus], #__docusaurus'
  container: [.theme-doc-markdown, article .markdown]
  deny: [/search/, /tags/]

mkdocs:
  markup: 'meta[name=generator][content^=mkdocs], script[src$="search/main.js"]'
  container: [.md-content__inner, '[role=main]']
  drop: [.md-content__button, .md-source-file, .md-tags]
  deny: [/search.html/]
  deny_query: [q, h]

sphinx:
  markup: 'script[src*="_static/documentation_options.js"], script[src*="_static/doctools.js"]'
  container: ['[itemprop=articleBody]', '.body[role=main]', 'article[role=main]', article.bd-article]
  drop: [.viewcode-link]
  listing_pattern: '/(genindex(-[^/]+)?|py-modindex|search)(\.html|/)$'
  deny: [/_sources/, /_modules/, /_static/, /_images/, /_downloads/, /search.html/]
  deny_query: [highlight]
