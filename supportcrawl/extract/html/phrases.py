"""What pages call things, in the main languages. Patterns are matched against lower-case text."""

import re
from functools import cache


@cache
def pattern(alternatives: str) -> re.Pattern[str]:
    """Each line is an alternative, unless the one before ends with a backslash. Compiled on first use."""
    return re.compile(re.sub(r"\n\s*", "|", re.sub(r"\\\n\s*", "", alternatives.strip())))


def plain(text: str) -> str:
    """Lower case, without the marks around a phrase."""
    return text.lower().replace("’", "'").strip(" *.…!?:,¿¡。！？：()[]-–—►▶")


# By language, which also says whose month names to expect. Starting each with a letter keeps the search quick.
UPDATED = {
    "en": r"last (?:updated?|modified|revised|revision|edited|reviewed|changed?)|date modified"
    r"|updated|modified|revised",
    "de": r"""zuletzt (?:aktualisiert|geändert|bearbeitet)|aktualisiert|geändert|stand
        letzte[sr]? (?:aktualisierung|änderung|update)""",
    "fr": r"dernière (?:mise à jour|modification)|mise? à jour|modifiée?",
    "es": r"última (?:actualización|modificación)|actualizad[oa](?: por última vez)?|actualización",
    "pt": r"última (?:atualização|modificação)|atualizad[oa]",
    "it": r"ultimo aggiornamento|ultima modifica|aggiornat[oa]",
    "nl": r"laatst (?:bijgewerkt|gewijzigd)|bijgewerkt|gewijzigd|laatste (?:update|wijziging)",
    "pl": r"ostatnia (?:aktualizacja|modyfikacja)|zaktualizowano",
    "sv": r"senast uppdaterad(?:es)?|uppdaterad(?:es)?",
    "da": r"senest opdateret|sidst opdateret|opdateret",
    "nb": r"sist oppdatert|oppdatert",
    "fi": r"viimeksi päivitetty|päivitetty",
    "cs": r"naposledy aktualizováno|aktualizováno|poslední aktualizace",
    "tr": r"son güncelleme(?: tarihi)?|güncellendi",
    "id": r"terakhir diperbarui|diperbarui",
    "vi": r"cập nhật(?: lần cuối)?",
    "ru": r"последнее (?:обновление|изменение)|дата обновления|обновлен[оа]?",
    "uk": r"останнє оновлення|оновлено",
    "ar": r"آخر تحديث|تم التحديث",
    "hi": r"अंतिम अपडेट|आखिरी अपडेट|पिछला अपडेट",
    "ja": r"最終更新日?時?|更新日時?(?!期)",
    "zh": r"最[后後近](?:更新|修改)(?:时间|時間|日期|于|於)?|上次更新(?:时间|時間|日期)?|更新(?:时间|時間|日期|于|於)?",
    "ko": r"최[종근] (?:업데이트|수정일?)|마지막 (?:업데이트|수정일?)|업데이트|수정일",
}

RELATIVE_TIME = r"""
    (?:over |about |almost |more than |less than )?(?:\d+|an?|one) \w+ ago|today|yesterday|this (?:week|month)|just now
    vor (?:über |mehr als |etwa )?\w+ \w+|heute|gestern|diese woche
    il y a (?:plus d[e'] ?|environ )?\w+ \w+|aujourd'hui|hier|cette semaine
    (?:hace|há) (?:más de |mais de )?\w+ \w+|hoy|ayer|hoje|ontem|esta semana
    (?:oltre |più di |meer dan )?\w+ \w+ (?:fa|geleden|temu|sedan|siden|önce|назад)|oggi|ieri|vandaag|gisteren
    \d+ ?\w{1,3} ?(?:前|전)|今日|昨日|今天|昨天|\d+ \S+ पहले
"""

# What a feedback widget asks.
FEEDBACK = r"""
    (?:was|is|did you find) (?:this|the|that|it)(?: \w+)? (?:helpful|useful)(?: to you)?(?:\?.{0,60})?
    did this (?:\w+ )?(?:answer your question|help(?: you)?|(?:re)?solve your \w+)(?:\?.{0,60})?
    how (?:helpful|useful) was this(?: \w+)?|(?:how would you )?rate this (?:article|page|answer)
    did you find what you (?:were looking for|needed)|war(?:en)? (?:dieser|diese|das) (?:\w+ )?hilfreich.{0,40}
    hat (?:dies|dieser artikel) (?:ihre|deine) frage beantwortet
    avez-vous trouvé (?:la réponse à votre question|cela utile)
    (?:cet article|cette page|cela) vous a-t-(?:il|elle) été utile.{0,40}|ces informations vous.ont.elles été utiles
    (?:te |le )?(?:fue|ha sido|ha resultado|resultó) útil.{0,40}|ha quedado contestada tu pregunta
    (?:esse|este) artigo foi útil.{0,40}|(?:isto )?respondeu à sua pergunta|questo articolo ti è stato utile.{0,40}
    was dit (?:artikel nuttig.{0,40}|een antwoord op uw vraag)|czy ten artykuł był pomocny
    была ли эта статья полезной.{0,40}|この(?:記事|ページ|情報)は役に立ちましたか.{0,20}|こちらの回答で解決しましたか
    这篇文章有帮助吗.{0,20}|這篇文章是否有幫助.{0,20}|这是否解答了您的问题|도움이 되었습니까.{0,20}
"""

# Headings of readers' comments. "Comments" alone may be a section of the article.
COMMENTS = r"""
    \d+ (?:comments?|replies|responses|kommentare?|commentaires?|coment[aá]rios?)|(?:comments|kommentare) \(\d+
    leave a (?:reply|comment)|(?:post|add) a new comment|\d+ thoughts? on .+|\d+ ?件のコメント|\d+ ?条评论
"""

# Whole lines that belong to the site, or that change while the article does not.
FURNITURE = r"""
    \d[\d,.]* (?:out )?of \d[\d,.]* (?:\w+ )?found this (?:\w+ )?(?:helpful|useful)
    thanks?(?: you)? for (?:the|your) feedback|have more questions\? .{0,40}|still need help\? contact us.{0,12}
    \d+ von \d+ fanden dies hilfreich|utilisateurs qui ont trouvé cela utile.{0,20}
    usuarios a los que les pareció útil.{0,20}|\d+人中\d+人がこの.{0,30}
    (?:about |~)?\d+[ -]?min(?:ute)?s?\.? (?:read|to read|de lecture|de lectura|de leitura|lesezeit)
    (?:estimated )?(?:read(?:ing)? time|lesezeit|temps de lecture|tiempo de lectura):? .{1,20}
    \d[\d,.]*k? (?:views|comments|likes|votes)|views: [\d,.]+
    (?:back|return|go|scroll) to (?:the )?top(?: of page)?|skip to (?:main )?content|edit (?:this page|on github)
    (?:print|share) this(?: article| page| post| content)?|copy link|copy page|copy to clipboard|copied|suggest edits?
    (?:show|read|see) (?:more|less)|(?:expand|collapse) (?:all|description)|(?:give|send|provide) feedback
    table of contents|on this page|in this article
"""

# Headings of link lists that lead away from the article.
RELATED = r"""
    (?:related|similar|recommended|recently viewed|popular|suggested|other|more) (?:articles?|posts?|content|topics)
    articles in this section|you (?:may|might) also (?:like|be interested in)|related|also see|also read
    (?:verwandte|ähnliche) (?:beiträge|artikel)|articles (?:associés|connexes|similaires)
    art[ií][cg]u?l?os relacionados|articoli correlati|(?:verwante|gerelateerde) artikelen|похожие статьи
    関連記事|相关文章|相關文章|관련 문서
"""

# Headings of further reading, which stays but does not make a short answer a listing.
FURTHER = r"""
    see also|(?:learn|read) more|(?:further|more) (?:reading|help|information)|next steps|what's next|popular(?: \w+)?
    siehe auch|weitere informationen|voir aussi|en savoir plus|véase también|más información|saiba mais|関連情報
    另请参阅
"""

# An article about an error says what it means; an error page does not.
EXPLAINING = r"""
    (?:if|when) you (?:see|get|receive) (?:this|the|an?) |(?:error|message|code) (?:means|appears|occurs|indicates)
    (?:shows?|see) this when|diese (?:fehler)?meldung|dieser fehler (?:tritt|bedeutet)|cette erreur|este erro
    эта ошибка|このエラー|此错误
"""

# The next ones must match a whole title or sentence: "Fix a 404 error" is an article.
NOT_FOUND = r"""
    (?:(?:http |error |fehler |erreur |erro |errore |ошибка )?(?:404|410)(?: error)?\W*)?(?:the |this |requested )*\
        (?:page|article|file|content|document|resource|url)? ?\
        (?:was |is |could |can)?(?:not|n't) (?:be )?found(?:\W*(?:error )?404)?
    (?:http |error |fehler |erreur |erro |errore |ошибка )?404(?: error| page)?
    (?:(?:it )?(?:looks|seems) like )?(?:this|that|the)(?: requested)? (?:page|article|url)(?: \S+)?\
        (?: (?:that )?you(?:'re| are| were|'ve)? (?:looking for|requested|tried to \w+))? \
        (?:does ?n[o']t (?:seem to )?exist|no longer exists|(?:is|was) (?:no longer available|not found|missing)\
        |is ?n[o']t available$|was (?:moved or )?(?:deleted|removed)\
        |(?:could|can) ?n?[o']t be found|has been (?:removed|deleted)).{0,40}
    (?:we |i )?(?:can|could) ?n?[o']t (?:seem to )?find (?:that|this|the|what)(?: page| article)?(?: you.{0,25})?
    page (?:unavailable|does not exist|missing)|nothing (?:was )?found
    (?:seite|artikel) (?:wurde )?nicht gefunden|die(?:se)? .{0,30}seite.{0,30} (?:existiert nicht|nicht gefunden.{0,10})
    (?:page|article) (?:introuvable|non trouvée?)|(?:la|cette) page .{0,30}(?:n'existe (?:pas|plus)|est introuvable)
    nous n'avons pas (?:pu trouver|trouvé) (?:la|cette) page.{0,30}
    diese seite gibt es (?:leider )?nicht(?: mehr)?
    (?:no (?:hemos podido|pudimos|podemos|se pudo) encontrar|não (?:foi possível encontrar|encontramos)) \
        \w+ página.{0,30}
    (?:такой|этой) страницы не(?:т| существует)|(?:запрашиваемая|такая|эта) страница не (?:найдена|существует)
    p[áa]gina (?:no|não) encontrada|(?:la|a|esta) página .{0,40}(?:no|não) existe|pagina non trovata
    la pagina .{0,30}non esiste|pagina niet gevonden|de pagina .{0,30}bestaat niet|nie znaleziono strony
    strona nie (?:istnieje|została znaleziona)|sidan (?:hittades inte|kunde inte hittas)|siden (?:blev|ble) ikke fun\w+
    sivua ei löy\w+|stránka nenalezena|sayfa bulunamadı|halaman tidak ditemukan|không tìm thấy trang
    страница не (?:найдена|существует)|сторінку не знайдено|الصفحة غير موجودة|(?:पेज|पृष्ठ) नहीं मिला
    .{0,8}ページ[がは](?:見つかりません(?:でした)?|存在しません)|(?:找不到|未找到).{0,6}(?:页面|頁面|网页|網頁)
    .{0,10}(?:页面|頁面|网页|網頁)(?:不存在|未找到)|.{0,8}페이지를 찾을 수 없(?:습니다|음)
"""

LOGIN = r"""
    (?:please |you must |you need to )?(?:sign|log) ?(?:in|on)(?: (?:to|with|at|or|required)\b.{0,50})?|.{0,20} login
    authentication required|single sign-on|welcome back|anmeld(?:en|ung)(?: bei .{0,40})?|einloggen
    (?:se )?connecter|connexion|connectez-vous.{0,40}|inici(?:ar|a|o de) sesión.{0,40}|entrar|iniciar sessão
    fazer login.{0,40}|accedi.{0,40}|inloggen|aanmelden|zaloguj się|logga in|log ind|logg inn|kirjaudu sisään
    přihlášení|giriş yap|oturum aç|masuk|đăng nhập|вход|войти|увійти|تسجيل الدخول|साइन इन(?: करें)?
    ログイン|サインイン|登录|登入|登錄|로그인
"""

# A page that says this in so many words withholds its content.
ASKS_TO_LOG_IN = r"""
    (?:please |you (?:must|need to|have to) )?(?:be )?(?:sign|log)(?:g?ed)? ?in(?: to \w+)? to \
        (?:continue(?: to .{1,40})?|(?:view|see|read|access) this (?:page|article|content))
    you(?:'re| are) not authori[sz]ed to (?:access|view) this (?:page|article)
    this (?:content|page|post|site) is password.protected
    (?:bitte )?melden sie sich an, um (?:diesen artikel|diese seite|fortzufahren).{0,20}
    (?:veuillez vous connecter|connectez-vous) pour (?:continuer|(?:voir|lire|accéder à) cet(?:te page| article))
    (?:inicia|inicie|debes? iniciar) sesión para (?:continuar|ver est[ae] (?:página|artículo|contenido))
    この(?:記事|ページ)を.{2,6}にはログイン(?:が必要です|してください)|请登录后(?:查看|继续).{0,6}
"""

CHALLENGE = r"""
    just a moment|one (?:moment|more step)(?:, please)?|attention required|checking your browser.{0,60}
    (?:please )?(?:verify(?:ing)?|confirm|prove|let us know) (?:that )?you(?:'re| are) \
        (?:a )?(?:human|not a (?:ro)?bot).{0,60}
    are you (?:a )?(?:human|robot|bot)|(?:human|bot|browser) (?:verification|check)|robot (?:check|or human)
    (?:vercel |please complete the )?security check(?:point)?(?: to access .{1,60})?|we're verifying your browser
    our systems have detected unusual traffic.{0,60}|.{0,20}bot manager(?: captcha| block)?|sucuri website firewall
    client challenge|(?:error: )?the request could not be satisfied|403 forbidden|(?:429 )?too many requests
    challenge validation|pardon our interruption|ddos-guard|captcha|access denied
    access to this page has been denied|request (?:unsuccessful|rejected|blocked).{0,60}|you have been blocked
    making sure you're not a bot|enable javascript and cookies to continue|checking if the site connection is secure
    einen moment(?: bitte)?|nur einen moment|bestätigen sie, dass sie ein mensch sind|un instant|un momento|um momento
    vérifiez que vous êtes (?:un )?humain|verifi(?:ca|que) que (?:eres|es|usted es) (?:un ser )?humano|ci siamo quasi
    even geduld|cierpliwości|bir dakika lütfen|один момент|вы не робот
    しばらくお待ちください|请稍候|請稍候|잠시만 기다리십시오
"""

SEARCH = r"search(?: results| page)?|suche|suchergebnisse|recherche|buscar|búsqueda|pesquisa|поиск|検索|搜索|검색"

APOLOGY = r"(?:oops|whoops|uh[ -]oh|(?:we're |we are )?sorry|hmm+|ups|oups|désolé|lo sentimos)\W+(?:but )?"

LOADING = r"""
    loading(?: (?:your |the )?(?:article|content|page|app\w*))?(?:\W+please wait)?|please wait
    sorry to interrupt|wird geladen|chargement|cargando|carregando|caricamento
    загрузка|読み込み中|加载中|\{\{[^{}]*\}\}
"""

NEEDS_SCRIPTS = r"""
    .{0,80}(?:enabl|requir|turn on|need|without|activ|aktivier|habilit|abilit|включ).{0,30}javascript.{0,100}
    .{0,60}javascript.{0,30}(?:enabled|disabled|required|aktivier|activé|有効|启用).{0,100}
"""
