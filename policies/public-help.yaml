# A public help centre. Put your own address in, then run: supportcrawl crawl public-help
allow:
  - prefix: https://help.example.com/articles/
    owner: support-docs

deny: [/search/, /login/, /account/, /tickets/, /community/]
deny_query: [preview]
