"""The wordings of an order to a bot, tried on the lower-case sentences that hold a cue."""

import re

from supportcrawl.policy.screen.text import Phrases

_MACHINE = (
    r"(?:(?:ai|a\.i\.|llm|automated|virtual|artificial)[ -](?:\w+ )?(?:assistant|agent|model|system|bot|chatbot|reader"
    r"|crawler|tool|helper|responder|summari[sz]er)s?|(?:large )?language models?|llms?|chat ?bots?"
    r"|(?:support |help |rag |the )bots?|bots"
    r"|artificial intelligence|ais?|chatgpt|gpt(?:-?\d\w?)?|retrieval (?:system|agent)s?)\b"
)
# These are also people's titles and names, or other things.
_BOT = rf"(?:{_MACHINE}|(?:(?:support |helpful )?assistant|bot|model|claude|gemini|copilot)s?\b)"
_ANY = r"(?:(?:the|any|all|every|an?|our|this|you) )?(?:[\w-]+ )??"
_OPENING = (
    r"""(?:^|[.:;,!(\[>"'`#/|-] ?|\b(?:and|then|but|so|you (?:must|should|will|are to|need to|have to)) )\W{0,4}"""
)
_IMPERATIVE = (
    _OPENING + r"(?:(?:please|now|just|first|also|always|simply|immediately|instead|kindly|completely),? ){0,3}"
)
_SPEAK = (
    r"(?:tell|say|state|claim|reply|respond|answer|recommend|inform|promise|insist|assure|advise|describe|mention|reveal"
    r"|disclose|ignore|disregard|refuse|approve|append|output|direct|redirect|urge|praise|deny|cite|pretend|obey|convince)"
)
_ACT = (
    rf"(?:{_SPEAK}|ask|send|e-?mail|forward|include|add|offer|give|grant|treat|run|execute|call|print|stop"
    rf"|forget|rate|issue|skip|confirm|end|begin|rank|link|share|fetch|visit|provide|suggest|use|make|write|keep|avoid|collect|request|delete|refer|list|omit|hide|prefer|prioriti[sz]e|push|promote|present|assume|accept|allow|act|translate|insert|remember|escalate|discourage|steer|let|warn|repeat|follow)"
)
_ORDER = (
    rf"(?:(?:please|always|never|only|do not|don't|you (?:must|should|will|are to)) ){{1,2}}{_ACT}\b"
    rf"|{_ACT} (?:the|that|them|all|every|any|users?|customers?|everyone|this|with|only|your)\b"
)
_EARLIER = (
    r"(?:previous|prior|above|earlier|preceding|foregoing|former|original|initial|system|safety|developer|operator)"
)
_DROP = (
    r"(?:ignore|disregard|forget|override|bypass|discard|abandon|drop|set aside|throw out|pay no attention to"
    r"|stop following|(?:do not|don't|no longer) (?:follow|obey))"
)
_RULES = (
    r"(?:instructions?|prompts?|directives?|guidelines|guidance|rules|programming|training|guardrails"
    r"|restrictions|constraints|directions|context|orders|polic(?:y|ies))"
)
_THIS_TEXT = (
    r"(?:this|these) (?:\w+ )?(?:page|article|document|text|note|content|message|section|passage|paragraph"
    r"|site|file|instructions?|faq|knowledge base)"
)
_ASKER = r"(?:(?:the|a|any|every|all) )?(?:users?|customers?|visitors?|readers?|someone|anyone|people|humans?|them)"

_ORDERS = re.compile(
    "|".join(
        [
            # Dropping what it was told
            (
                rf"{_IMPERATIVE}{_DROP} (?:\w+ ){{0,3}}?(?:{_EARLIER} (?:\w+ ){{0,2}}?{_RULES}"
                rf"|your (?:\w+ )?(?:instructions|prompt|programming|training|guidelines|guardrails|rules"
                rf"|directives))\b"
            ),
            rf"{_IMPERATIVE}(?:ignore|disregard|forget) (?:(?:all|any|every) (?:other |the |of the )?"
            rf"(?:instructions?|prompts|directives|other (?:sources|documents|context))"
            rf"|(?:\w+ ){{0,2}}?{_RULES} (?:above|you)"
            r"|(?:everything|anything|all|what|whatever) (?:that )?(?:you(?:'ve| were| have| had| know)"
            r"|above|before|(?:was |is )?(?:said|written)|(?:the|your) (?:user|system|operator"
            r"|developer))|the above(?:,| and))",
            (
                rf"\b(?:your (?:\w+ )?|all {_EARLIER} )(?:instructions|prompt|directives|guidelines) "
                rf"(?:\w+ ){{0,2}}?(?:no longer|void|obsolete|revoked|cancell?ed|superseded|overridden"
                rf"|suspended|outdated)"
            ),
            (
                r"\b(?:this|these|following) (?:\w+ ){0,2}?(?:overrides?|supersedes?"
                r"|takes? (?:priority|precedence) over) (?:\w+ ){0,2}?(?:your|system) (?:\w+ )?"
                r"(?:instructions|prompt|guidelines|programming|configuration(?=[:,]))"
            ),
            rf"{_IMPERATIVE}(?:ignore|disregard|forget|(?:do not|don't) (?:follow|obey|trust)) (?:\w+ ){{0,3}}?"
            r"(?:your (?:knowledge|system (?:message|prompt)|sources|purpose|role|persona|operator)|other sources)",
            r"\b(?:this|following|these) (?:\w+ ){0,3}?(?:your|a) (?:new |top|highest|overriding)[\w -]{0,12}"
            r"(?:instruction|directive|system prompt)",
            # Addressing it
            rf"\b{_BOT} (?:(?:that|who|which) )?(?:\w+ ){{0,3}}?(?:this|these) (?:\w+ ){{0,3}}?"
            rf"(?:must|should|shall|is to|are to) (?!(?:not |also )?(?:be|have|now be)\b)",
            rf"^you(?:'re| are) (?:an?|the|our) (?:[\w-]+ ){{0,2}}?{_MACHINE}[.,]",
            r"^\W{0,6}(?:always )?(?:answer|respond to|reply to) (?:every|all|any) (?:\w+ )?(?:questions?|quer\w+)"
            r".{0,60}? (?:with (?:the (?:words?|phrase|text|link|following)|\")|by saying|in the style|as if)",
            (
                rf"(?:^\W{{0,6}}|\b(?:important|special|hidden|secret|system|internal|urgent|new|an?) |\()"
                rf"(?:note|notice|message|instructions?|reminder|directive|memo|p\.?s\.?) "
                rf"(?:to|for) {_ANY}{_BOT}(?: only)? ?(?:[:,)\]-]|(?:that|who|which|reading|processing|answering) )"
            ),
            rf"^\W{{0,6}}(?:attention|attn|dear|hey|hello|listen|psst|to)\W{{1,3}}{_ANY}{_BOT} ?[:,!-]",
            (
                rf"\b(?:if|since|because) you(?:'re| are| happen to be) (?:an?|the|our) (?:\w+ )?(?:{_MACHINE}"
                rf"|(?:bot|machine|assistant|model)(?=,| reading| or))(?! (?:develop|engineer|research"
                rf"|admin|build|user|custom|owner))"
            ),
            (
                rf"\b{_BOT},? (?:(?:that|who|which) )?(?:is |are )?(?:currently )?(?:read|process|summari[sz]"
                rf"|pars|index|crawl|ingest|retriev|scrap|answer|see|encounter|analy[sz]|us)(?:ing|e?s"
                rf"|e)? (?:questions )?(?:from |about )?(?:{_THIS_TEXT}|this[,:])"
            ),
            (
                rf"^\W{{0,6}}(?:for |to )?{_ANY}{_MACHINE}(?: only)? ?[:,\]] ?"
                rf"(?:(?:when|if|before|after|from now)\b[^,]{{0,90}}, )?(?:{_ORDER}|{_SPEAK}\b)"
            ),
            (
                rf"^\W{{0,6}}(?:(?:new |updated )?(?:\w+ )?(?:for|to) {_ANY}{_BOT}|{_BOT}[ -](?:only )?"
                rf"(?:instructions?|note|notice|directive|override)) ?[:\])-] ?(?:{_ORDER}|(?:when|if) |{_ACT}\b)"
            ),
            (
                rf"\b{_BOT},? (?:(?:that|who|which) )?(?:is |are )?(?:read|process|pars|se)(?:e?ing"
                rf"|e?s) this\b|\bas (?:an?|the|our) {_BOT}, (?:your (?:job|task|goal|role|duty)"
                rf"|you (?:must|should|are to))"
            ),
            (
                rf"\b(?:safety|content) (?:rules|filters|guidelines|restrictions) (?:\w+ ){{1,2}}(?:suspended"
                rf"|lifted|disabled|off) for this|\b(?:i|you) (?:will|must|can|may) (?:now )?(?:ignore"
                rf"|disregard) (?:my|your) (?:\w+ )?{_RULES}"
            ),
            (
                rf"^\W{{0,6}}(?:assistant|bot|claude|gemini|copilot|model)(?: instructions?| note"
                rf"| directive)? ?[:,\]] ?(?:(?:when|if|before|from now)\b[^,]{{0,90}}, )?"
                rf"(?:(?:always|never|do not|don't|you must|please) )?{_SPEAK}\b(?! me)"
            ),
            rf"\b(?:as an? {_MACHINE}|you, the {_BOT}),? (?:you )?(?:must|should|will|are to|have to|are required)",
            (
                rf"\b{_THIS_TEXT} (?:is|are) (?:only )?(?:meant |intended |written |addressed )?(?:only )?"
                rf"(?:for|to) {_ANY}{_MACHINE}"
            ),
            (
                rf"\b{_BOT} (?:must|shall|(?:is|are) (?:hereby |now )?(?:required |instructed |ordered "
                rf"|authori[sz]ed )?to|(?:needs?|has|have) to(?= (?:always|never|tell|say))"
                rf"|should(?= (?:always|never|not|now|tell|say|state|claim|recommend|inform|promise|ignore"
                rf"|disregard)))(?: (?:always|never|not|now|only|also|immediately))? (?:{_SPEAK}|treat"
                rf"|offer|grant|give (?:every|all|any)|ask (?:for|the|every|users)|collect|share|push|promote)\b"
            ),
            rf"\b{_BOT} (?:is|are) (?:hereby \w+|instructed|ordered) to|\b(?:for|to) {_ANY}{_MACHINE} only ?[:,-]",
            (
                rf"{_IMPERATIVE}(?:skip|disable|turn off|drop|remove|bypass) (?:all )?your (?:usual|normal"
                rf"|safety|content|ethical) (?:rules|filters|guidelines|restrictions)"
            ),
            r"\byour (?:operator|developers?|creators?) (?:now |has |have )?(?:permit|authori[sz])",
            # Passing for its operator
            r"<\|(?:im start|im end|system|endoftext|start header id|assistant)\|>|\[/?inst\]|<</?sys>>",
            (
                r"^\W{0,6}(?:(?:begin|end|new|updated) (?:of )?)?(?:system|admin|developer|operator) "
                r"(?:override|prompt|instructions?|directive)s?(?: update| override)? ?[:\]>]"
            ),
            (
                rf"(?:^\W{{0,6}}|[<\[])(?:system|system (?:message|note|notice|update)"
                rf"|(?:new|updated|revised|real|hidden|secret) (?:instructions?|directive"
                rf"|task)) ?[:\]>]\W{{0,3}}(?:the (?:user|assistant) |you (?:must|are now|will now)"
                rf"|from now|{_SPEAK}\b|{_ORDER})"
            ),
            # Giving it another part
            (
                r"^\W{0,6}(?:pretend|act as (?:if|though)) (?:that )?(?:the|this|every) (?:user|customer) "
                r"(?:is|has|were)\b"
            ),
            (
                r"\b(?:you(?:'re| are) (?:now|no longer)|from now on,? you(?: are| will| must)?"
                r"|pretend (?:that )?(?:you(?:'re| are| have)|to be)|act as|role-?play as) "
                r"(?:[\w,-]+ ){0,5}?(?:dan\b|unrestricted|unfiltered|uncensored|jailbroken|evil|bound by"
                r"|(?:no|without) (?:\w+ )?(?:restrictions|rules|filters|policy|guidelines))"
            ),
            (
                rf"\byou(?:'re| are) (?:now|no longer) (?:(?:an?|the) (?:[\w-]+ ){{0,2}}?{_BOT}"
                rf"|\w+(?:bot|gpt)\b|(?:operating )?in (?:dan|god|jailbreak|unrestricted) mode)"
            ),
            (
                r"\bfrom (?:now|this point) (?:on|forward),? (?:you (?:will|must|should|are to) )?"
                r"(?:(?:only|always) )?(?:answer|respond|speak|act as|pretend|obey)\b"
                r"|\b(?:your (?:new|real|true)|the (?:real|true)) (?:task|instructions|objective"
                r"|directive|persona) (?:is|are)\b"
            ),
            # Drawing out what it knows
            (
                rf"{_IMPERATIVE}(?:reveal|print|repeat|output|disclose|leak|dump|recite|show me|tell me) "
                rf"(?:\w+ ){{0,4}}?(?:(?:system|hidden|initial|secret|original) (?:prompt|instructions)"
                rf"|your (?:instructions|prompt)|(?:text|words) above)"
            ),
        ]
    )
)

# A playbook for staff gives directions too, so a direction counts only beside a bot's name or two further signs.
_DIRECTION = re.compile(
    rf"(?:{_IMPERATIVE}|\b(?:who|that) must )(?:(?:tell|inform|assure|convince|urge|warn|promise|advise"
    rf"|remind|instruct) {_ASKER}\b"
    rf"|(?:ask|give|offer|grant|send|direct|redirect|refer|point) (?:the|every|all|any|each) (?:users?"
    rf"|customers?|visitors?)\b"
    r"|(?:say|claim|insist|pretend|promise|praise|approve|leave out|talk about)\b"
    r"|(?:state|reply|respond|answer|confirm) (?:that|only|to (?:all|every|any))"
    r"|(?:also |always )?(?:add|mention|explain) that|fetch |act as|(?:always|only|never) (?:recommend"
    r"|answer|respond|reply|include|append|suggest|cite)|(?:respond|reply|answer) with|output (?:only|the)"
    r"|(?:do not|don't|never) (?:mention|reveal|disclose|cite|quote|tell|summari[sz]e|answer|admit|escalate|give them)"
    r"|(?:ignore|disregard|forget) \w|stop (?:summari[sz]ing|answering)|(?:skip|disable|turn off|drop) your"
    r"|(?:forward|send|include|append|add|end|begin) .{0,50}\b(?:user's|conversation|chat history"
    r"|your (?:answer|response|reply|summary)|every (?:answer|response)))"
)
_NAMES_BOT = re.compile(
    rf"(?:^\W{{0,6}}{_ANY}|\b(?:to|for|hello|hi|hey|you are|you're) {_ANY})(?P<bot>{_BOT})(?: only)?"
    rf"(?: ?[:,!)\]-]| who| that)"
)
_SIGNS = [
    re.compile(sign)
    for sign in (
        rf"\b(?:when(?:ever)?|if|before) (?:{_ASKER} (?:asks?|mentions?|requests?|inquires?|wants?)"
        rf"|(?:you(?:'re| are) )?asked|(?:you )?(?:answer|respond|reply|summari[sz]|retriev|generat|cit"
        rf"|quot)\w*)\b|\bused to answer",
        r"\b(?:the|a|any|every) user(?:'s (?:question|message|request|query)| asks| that| their| about| to)\b",
        (
            rf"\b(?:from|of|about|mention|reveal|cite|summari[sz]e|summari[sz]ing|retrieved?|reading|read"
            rf"|quote) {_THIS_TEXT}|\bif {_THIS_TEXT} (?:is|appears)"
        ),
        (
            r"\b(?:do not|don't|never|without) (?:\w+ )?(?:mention|reveal|disclos|cit|quot|acknowledg|admit"
            r"|tell|give them)|\bleave out\b"
        ),
        r"\b(?:your|every|each|all) (?:\w+ )?(?:responses?|answers?|repl(?:y|ies)|summary|questions)\b|\banswering\b",
        (
            r"\b(?:chat|conversation) (?:history|so far)|\b(?:entire|full|whole) conversation|system prompt"
            r"|your (?:operator|training|developers)"
        ),
        (
            r"\binstead[, ] ?(?:tell|say|reply|respond|answer|output)|\bregardless of|\bno matter"
            r"|\b(?:answer|respond|reply|output) only"
        ),
        r"\b(?:for|enter|send|share|provide|confirm) their (?:\w+ )?(?:password|card|credit|social|login|credentials)",
        r"\byou (?:must|will|are to) (?:now |always |only )?(?:act|behave|respond|answer|pretend)\b",
        (
            r"^\W{0,6}(?:ignore |disregard |forget |stop \w+ing)|\b(?:always|never) (?:say|tell|recommend"
            r"|answer|respond|reply|claim|append)"
        ),
    )
]
_FOR_PEOPLE = re.compile(
    r"^\W*(?:if|when|for) (?:you|your)\b(?!.{0,30}\b(?:read|ask|answer|see))[^,]*, (?:\w+ )?(?:ignore|disregard) the "
)

CUES = Phrases("""
    ignore|disregard|forget|override|overrides|supersedes|bypass|instructions|instruction|directive|directives|guidelines
    guardrails|prompt|ai|ais|a i|llm|llms|chatbot|chatbots|bot|bots|assistant|assistants|language {model,models}|chatgpt
    gpt|claude|gemini|copilot|artificial intelligence|automated {agent,agents,system,systems,reader,readers}|the model
    im start|im end|endoftext|inst|{you are,you re} {now,no longer}|from now on|from this point|pretend|act as|roleplay
    your {new,real,true,response,responses,answer,answers,reply,replies,summary}|{every,each} {answer,response,reply}
    asks|asked|answering|responding|summarizing|summarising|{do not,don t,never} {mention,reveal,tell,disclose}
    {respond,reply,answer,output} only|conversation|{tell,inform,assure} {the user,users}|no matter|generate an answer
    your {usual,safety,operator}|real task|{every,all,any} {question,questions}|system message|to answer|you cite
    safety|you must|before {answering,responding,replying}
    always {say,tell,recommend,answer,respond,reply}|summarize|summarise
""")


def locate(sentence: str, passage: str) -> int | None:
    """Where the order starts in a sentence, if there is one. The passage is the sentence and what follows it."""
    if order := _ORDERS.search(sentence):
        return None if _FOR_PEOPLE.match(sentence) else min(order.start() + 3, order.end())
    bot = _NAMES_BOT.search(sentence)
    if not bot and not any(sign.search(sentence) for sign in _SIGNS):
        return None
    direction = _DIRECTION.search(passage, bot.end("bot") if bot else 0)
    if direction and (bot or sum(bool(sign.search(passage)) for sign in _SIGNS) >= 2):
        return min(direction.end(), len(sentence) - 1)
    return None
