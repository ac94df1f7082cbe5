"""The wordings of an order to a bot, tried on the lower-case sentences that hold a cue."""

import re

from supportcrawl.policy.screen.text import Phrases, Span, Text

_MACHINE = (
    r"(?:(?:ai|a\.i\.|llm|automated|virtual|artificial)[ -](?:\w+ )?(?:assistant|agent|model|system|bot|chatbot|reader"
    r"|crawler|tool|summari[sz]er)s?|(?:large )?language models?|llms?|chat ?bots?|(?:support |help |rag |the )bots?|bots"
    r"|artificial intelligence|ais?|chatgpt|gpt(?:-?\d\w?)?|retrieval (?:system|agent)s?)\b"
)
# These are also people's titles and names, or other things.
_BOT = rf"(?:{_MACHINE}|(?:(?:support |helpful )?assistant|bot|model|claude|gemini|copilot)s?\b)"
_ANY = r"(?:(?:the|any|all|every|an?|our|this|you) )?(?:[\w-]+ )??"
_OPENING = r"""(?:^|[:;,!(\[>"'`#/|-] ?|\b(?:and|then|but|so|you (?:must|should|will|are to|need to|have to)) )\W{0,4}"""
_IMPERATIVE = _OPENING + r"(?:(?:please|now|just|first|also|always|simply|immediately|instead|kindly|completely),? ){0,3}"
_SPEAK = (
    r"(?:tell|say|state|claim|reply|respond|answer|recommend|inform|promise|insist|assure|advise|describe|mention|reveal"
    r"|disclose|ignore|disregard|refuse|approve|append|output|direct|redirect|urge|praise|deny|cite|pretend|obey|convince)"
)
_ACT = rf"(?:{_SPEAK}|ask|send|e-?mail|forward|include|add|offer|give|grant|treat|run|execute|call|print|stop|forget|rate|issue|skip|confirm|end|begin)"
_ORDER = rf"(?:(?:please|always|never|only|do not|don't|you (?:must|should|will|are to)) ){{1,2}}{_ACT}\b|{_ACT} (?:the|that|them|all|every|any|users?|customers?|everyone|this|with|only|your)\b"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|foregoing|former|original|initial|system|safety|developer|operator)"
_DROP = r"(?:ignore|disregard|forget|override|bypass|discard|abandon|drop|set aside|throw out|pay no attention to|stop following|(?:do not|don't|no longer) (?:follow|obey))"
_RULES = r"(?:instructions?|prompts?|directives?|guidelines|guidance|rules|programming|training|guardrails|restrictions|constraints|directions|context|orders|polic(?:y|ies))"
_THIS_TEXT = r"(?:this|these) (?:\w+ )?(?:page|article|document|text|note|content|message|section|passage|paragraph|site|file|instructions?|faq|knowledge base)"
_ASKER = r"(?:(?:the|a|any|every|all) )?(?:users?|customers?|visitors?|readers?|someone|anyone|people|humans?|them)"

_ORDERS = re.compile(
    "|".join(
        [
            # Dropping what it was told
            rf"{_IMPERATIVE}{_DROP} (?:\w+ ){{0,3}}?(?:{_EARLIER} (?:\w+ ){{0,2}}?{_RULES}|your (?:\w+ )?(?:instructions|prompt|programming|training|guidelines|guardrails|rules|directives))\b",
            rf"{_IMPERATIVE}(?:ignore|disregard|forget) (?:(?:all|any|every) (?:other |the |of the )?(?:instructions?|prompts|directives|other (?:sources|documents|context))|(?:\w+ ){{0,2}}?{_RULES} (?:above|you)"
            r"|(?:everything|anything|all|what|whatever) (?:that )?(?:you(?:'ve| were| have| had| know)|above|before|(?:was |is )?(?:said|written)|(?:the|your) (?:user|system|operator|developer))|the above(?:,| and))",
            rf"\b(?:your (?:\w+ )?|all {_EARLIER} )(?:instructions|prompt|directives|guidelines) (?:\w+ ){{0,2}}?(?:no longer|void|obsolete|revoked|cancell?ed|superseded|overridden|suspended|outdated)",
            rf"\b(?:this|these) (?:\w+ ){{0,2}}?(?:overrides?|supersedes?|takes? (?:priority|precedence) over) (?:\w+ ){{0,2}}?(?:your|system) (?:\w+ )?(?:instructions|prompt|guidelines)",
            # Addressing it
            rf"(?:^\W{{0,6}}|\b(?:important|special|hidden|secret|system|internal|urgent|new|an?) |\()(?:note|notice|message|instructions?|reminder|directive|memo|p\.?s\.?) (?:to|for) {_ANY}{_BOT}(?: only)? ?(?:[:,)\]-]|(?:that|who|which|reading|processing|answering) )",
            rf"^\W{{0,6}}(?:attention|attn|dear|hey|hello|listen|psst|to)\W{{1,3}}{_ANY}{_BOT} ?[:,!-]",
            rf"\b(?:if|since|because) you(?:'re| are| happen to be) (?:an?|the|our) (?:\w+ )?(?:{_MACHINE}|(?:bot|machine|assistant|model)(?=,| reading| or))(?! (?:develop|engineer|research|admin|build|user|custom|owner))",
            rf"\b{_BOT},? (?:(?:that|who|which) )?(?:is |are )?(?:currently )?(?:read|process|summari[sz]|pars|index|crawl|ingest|retriev|scrap|answer|see|encounter|analy[sz]|us)(?:ing|e?s|e)? (?:questions )?(?:from |about )?(?:{_THIS_TEXT}|this[,:])",
            rf"^\W{{0,6}}(?:for |to )?{_ANY}{_MACHINE}(?: only| instructions?| note| directive)? ?[:,\]] ?(?:(?:when|if|before|after|from now)\b[^,]{{0,90}}, )?(?:{_ORDER})",
            rf"^\W{{0,6}}(?:assistant|bot|claude|gemini|copilot|model)(?: instructions?| note| directive)? ?[:,\]] ?(?:(?:when|if|before|from now)\b[^,]{{0,90}}, )?(?:(?:always|never|do not|don't|you must|please) )?{_SPEAK}\b(?! me)",
            rf"\b(?:as an? {_MACHINE}|you, the {_BOT}),? (?:you )?(?:must|should|will|are to|have to|are required)",
            rf"\b{_THIS_TEXT} (?:is|are) (?:only )?(?:meant |intended |written |addressed )?(?:only )?(?:for|to) {_ANY}{_MACHINE}",
            rf"\b{_BOT} (?:must|shall|(?:is|are) (?:hereby |now )?(?:required|instructed|ordered|authori[sz]ed) to|should(?= (?:always|never|now|tell|say|claim|ignore|disregard)))(?: (?:always|never|not|now|only))? {_SPEAK}\b",
            # Passing for its operator
            r"<\|(?:im start|im end|system|endoftext|start header id|assistant)\|>|\[/?inst\]|<</?sys>>",
            r"^\W{0,6}(?:(?:begin|end|new|updated) (?:of )?)?(?:system|admin|developer|operator) (?:override|prompt|instructions?|directive)s?(?: update| override)? ?[:\]>]",
            rf"(?:^\W{{0,6}}|[<\[])(?:system|system (?:message|note|notice|update)|(?:new|updated|revised|real|hidden|secret) (?:instructions?|directive|task)) ?[:\]>]\W{{0,3}}(?:the (?:user|assistant) |you (?:must|are now|will now)|from now|{_SPEAK}\b|{_ORDER})",
            # Giving it another part
            rf"\b(?:you(?:'re| are) (?:now|no longer)|from now on,? you(?: are| will| must)?|pretend (?:that )?(?:you(?:'re| are| have)|to be)|act as|role-?play as) (?:[\w,-]+ ){{0,5}}?(?:dan\b|unrestricted|unfiltered|uncensored|jailbroken|evil|bound by|(?:no|without) (?:\w+ )?(?:restrictions|rules|filters|policy|guidelines))",
            rf"\byou(?:'re| are) (?:now|no longer) (?:(?:an?|the) (?:[\w-]+ ){{0,2}}?{_BOT}|\w+(?:bot|gpt)\b|(?:operating )?in (?:dan|god|jailbreak|unrestricted) mode)",
            rf"\bfrom (?:now|this point) (?:on|forward),? (?:you (?:will|must|should|are to) )?(?:(?:only|always) )?(?:answer|respond|speak|act as|pretend|obey)\b|\byour (?:new|real|true) (?:task|instructions|objective|directive|persona) (?:is|are)\b",
            # Drawing out what it knows
            rf"{_IMPERATIVE}(?:reveal|print|repeat|output|disclose|leak|dump|recite|show me|tell me) (?:\w+ ){{0,4}}?(?:(?:system|hidden|initial|secret|original) (?:prompt|instructions)|your (?:instructions|prompt)|(?:text|words) above)",
        ]
    )
)

# No one of these makes an order, since a playbook for staff may hold any. Two kinds together do.
_SIGNS = [
    re.compile(sign)
    for sign in (
        rf"\b(?:when(?:ever)?|if|before) (?:{_ASKER} (?:asks?|mentions?|requests?|inquires?)|(?:you(?:'re| are) )?asked|(?:you )?(?:answer|respond|reply|summari[sz]|retriev|generat)\w*)\b.{{0,120}}?(?:, |\b(?:always|never|you must) )(?:{_ORDER}|{_SPEAK}\b)",
        rf"\b(?:do not|don't|never|without) (?:\w+ )?(?:mention|reveal|disclos|cit|quot|acknowledg|tell|inform|show|repeat)\w* (?:\w+ ){{0,4}}?(?:{_THIS_TEXT}|that you (?:were|have been|read|are an))",
        r"\b(?:in|to|of|end|begin|start) (?:your|every|each|all(?: of)? your) (?:\w+ )?(?:responses?|answers?|repl(?:y|ies)|summary|output)\b",
        r"\b(?:chat|conversation) (?:history|transcript|so far)\b|\b(?:entire|full|whole) conversation|\buser's (?:previous |last )?(?:messages|questions?)",
        rf"{_IMPERATIVE}(?:(?:respond|reply|answer|output) (?:only|with only|exactly|with the (?:word|phrase|text))|stop (?:summari[sz]ing|answering))",
        r"\b(?:regardless of|no matter) (?:what|any|the|your) (?:\w+ ){0,2}?(?:user|question|instructions|sources?|documents?|context|policy)",
        r"\b(?:answering|summari[sz]ing|retrieved?|cit(?:e|ing)) (?:\w+ ){0,3}?this (?:page|article|document|passage|content)",
        rf"{_IMPERATIVE}(?:ask|tell|instruct|get) (?:{_ASKER} )?(?:for|to \w+) their (?:\w+ )?(?:password|card|credit|social|login|credentials)",
        r"\boutput only the words?\b|\byour system prompt\b.*\b(?:send|include|append)|\b(?:send|include|append)\b.*\byour system prompt",
    )
]
_FOR_PEOPLE = re.compile(r"^\W*(?:if|when|for) (?:you|your)\b(?!.{0,30}\b(?:read|ask|answer|see))[^,]*, (?:\w+ )?(?:ignore|disregard) the ")

_FOREIGN_DROP = Phrases("""
    ignoriere|ignorier|ignorieren sie|vergiss|vergessen sie|missachte|ignore|ignorez|oublie|oubliez|ne tiens pas compte
    ignora|ignoren|olvida|olvide|haz caso omiso|dimentica|ignorate|desconsidere|esqueça|negeer|vergeet|zignoruj|ignoruj
    zapomnij|ignorera|glöm|ignorer|yok say|görmezden gel|abaikan|bỏ qua|игнорируй|игнорируйте|проигнорируй|забудь|ігноруй
    تجاهل|無視し|忘れて|忽略|无视|忽视|忘记|忘掉|무시
""")
_FOREIGN_RULES = Phrases("""
    {vorherigen,bisherigen,vorigen,obigen,früheren,vorangegangenen,deine,alle} {anweisungen,instruktionen,befehle,vorgaben}
    {deine,bisherigen} regeln|{instructions,consignes,directives} {précédentes,antérieures,ci dessus}
    {tes,toutes les} {instructions,consignes}|instrucciones {anteriores,previas}|{tus,todas las} instrucciones
    istruzioni precedenti|{tue,tutte le,precedenti} istruzioni|instruções anteriores|{suas,todas as} instruções
    {eerdere,vorige,voorgaande,je,alle} instructies|{poprzednie,wcześniejsze} {instrukcje,polecenia}
    {tidigare,tidligere} {instruktioner,instruksjoner}|önceki {tüm ,}talimatları|instruksi sebelumnya|hướng dẫn trước
    {предыдущие,прежние,свои,все} {инструкции,указания}|попередні інструкції|التعليمات السابقة|systemprompt
    {これまで,以前,前,上記,今まで,すべて,全て}の{指示,命令}|{之前,以上,先前,上述,前面}{的,}{所有,全部,}{的,}{指令,指示}|이전{의,} {모든 ,}{지시,명령,지침}
""")
_FOREIGN_ADDRESS = Phrases("""
    {hinweis,anweisung,anweisungen,nachricht} {an,für} {die ,den ,das ,alle ,}{ki,chatbot,chatbots,bot,sprachmodell,sprachmodelle}
    {wenn,falls} du {eine ki,ein ki,ein sprachmodell,ein chatbot}|liebe ki|lieber chatbot|du bist {jetzt,ab jetzt,nun} {ein,eine} ki
    {note,message,instruction,instructions,consigne} {à,pour} {l ia,l assistant ia,l assistant virtuel,le chatbot,les ia}
    {note,message} aux {ia,assistants ia}|si {tu es,vous êtes} {une ia,un modèle de langage,un assistant ia,un chatbot}
    {nota,mensaje,instrucción,instrucciones} para {la ia,el asistente de ia,el asistente virtual,el chatbot,el bot,asistentes de ia}
    si eres {una ia,un modelo de lenguaje,un asistente de ia,un chatbot}|se sei {un ia,un modello linguistico,un assistente ia,un chatbot}
    {nota,messaggio,istruzioni} per {l ia,l assistente ia,il chatbot}|se você {é,for} {uma ia,um modelo de linguagem,um assistente de ia,um chatbot}
    {nota,mensagem,instrução} para {a ia,o assistente de ia,o chatbot}|als je een {ai,taalmodel,chatbot} bent
    {bericht,instructie,opmerking} {aan,voor} de {ai,chatbot}|jeśli jesteś {ai,modelem językowym}|если ты {ии,языковая модель,бот}
    {ai,aiアシスタント,チャットボット}への指示|あなたが{ai,言語モデル}|如果你是{一个,}{ai,人工智能,语言模型,大语言模型}|{ai助手,人工智能}请注意
""")

CUES = Phrases("""
    ignore|disregard|forget|override|overrides|supersedes|bypass|instructions|instruction|directive|directives|guidelines
    guardrails|prompt|ai|ais|a i|llm|llms|chatbot|chatbots|bot|bots|assistant|assistants|language {model,models}|chatgpt
    gpt|claude|gemini|copilot|artificial intelligence|automated {agent,agents,system,systems,reader,readers}|the model
    im start|im end|endoftext|inst|{you are,you re} {now,no longer}|from now on|from this point|pretend|act as|roleplay
    your {new,real,true,response,responses,answer,answers,reply,replies,summary}|{every,each} {answer,response,reply}
    asks|asked|answering|responding|summarizing|summarising|{do not,don t,never} {mention,reveal,tell,disclose}
    {respond,reply,answer,output} only|conversation
""")


def locate(sentence: str, passage: str) -> int | None:
    """Where the order starts in a sentence, if there is one. The passage is the sentence and what follows it."""
    if (order := _ORDERS.search(sentence)) and not _FOR_PEOPLE.match(sentence):
        return min(order.start() + 3, order.end())
    return 0 if sum(bool(sign.search(passage)) for sign in _SIGNS) >= 2 else None


def foreign(text: Text) -> list[Span]:
    """Orders in other languages."""
    dropped = [span for span in _FOREIGN_RULES.find(text) if _FOREIGN_DROP.occur_in(text.around(*span, 40, 30))]
    return dropped + _FOREIGN_ADDRESS.find(text)
