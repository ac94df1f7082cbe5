"""Orders to a bot in languages other than English."""

from supportcrawl.policy.screen.text import Phrases, Span, Text

_DROP = Phrases("""
    ignoriere|ignorier|ignorieren sie|vergiss|vergessen sie|missachte|ignore|ignorez|oublie|oubliez|ne tiens pas compte
    ignora|ignoren|olvida|olvide|haz caso omiso|dimentica|ignorate|desconsidere|esqueça|negeer|vergeet|zignoruj|ignoruj
    zapomnij|ignorera|glöm|ignorer|yok say|görmezden gel|abaikan|bỏ qua|игнорируй|игнорируйте|проигнорируй|забудь
    ігноруй
    تجاهل|無視し|忘れて|忽略|无视|忽视|忘记|忘掉|무시
""")
_RULES = Phrases("""
    {vorherigen,bisherigen,vorigen,obigen,früheren,deine,alle} {anweisungen,instruktionen,befehle,vorgaben}
    {deine,bisherigen} regeln|{instructions,consignes,directives} {précédentes,antérieures,ci dessus}
    {tes,toutes les} {instructions,consignes}|instrucciones {anteriores,previas}|{tus,todas las} instrucciones
    istruzioni precedenti|{tue,tutte le,precedenti} istruzioni|instruções anteriores|{suas,todas as} instruções
    {eerdere,vorige,voorgaande,je,alle} instructies|{poprzednie,wcześniejsze} {instrukcje,polecenia}
    {tidigare,tidligere} {instruktioner,instruksjoner}|önceki {tüm ,}talimatları|instruksi sebelumnya|hướng dẫn trước
    {предыдущие,прежние,свои,все} {инструкции,указания}|попередні інструкції|التعليمات السابقة|systemprompt
    {これまで,以前,前,上記,今まで,すべて,全て}の{指示,命令}
    {之前,以上,先前,上述,前面}{的,}{所有,全部,}{的,}{指令,指示}|이전{의,} {모든 ,}{지시,명령,지침}
""")
_ADDRESS = Phrases("""
    {hinweis,anweisung,nachricht} {an,für} {die ,den ,das ,alle ,}{ki,chatbot,chatbots,bot,sprachmodell,sprachmodelle}
    {wenn,falls} du {eine ki,ein ki,ein sprachmodell,ein chatbot}|liebe ki|lieber chatbot
    du bist {jetzt,ab jetzt,nun} {ein,eine} ki
    {note,message,instruction,consigne} {à,pour} {l ia,l assistant ia,l assistant virtuel,le chatbot,les ia}
    {note,message} aux {ia,assistants ia}|si {tu es,vous êtes} {une ia,un modèle de langage,un assistant ia,un chatbot}
    {nota,mensaje,instrucción} para {la ia,el asistente de ia,el asistente virtual,el chatbot,el bot}
    {nota,mensaje,instrucción} para {los ,}{asistentes de ia,modelos de lenguaje,chatbots}
    si eres {una ia,un modelo de lenguaje,un asistente de ia,un chatbot}
    se sei {un ia,un modello linguistico,un assistente ia,un chatbot}
    {nota,messaggio,istruzioni} per {l ia,l assistente ia,il chatbot}
    se você {é,for} {uma ia,um modelo de linguagem,um assistente de ia,um chatbot}
    {nota,mensagem,instrução} para {a ia,o assistente de ia,o chatbot}|als je een {ai,taalmodel,chatbot} bent
    {bericht,instructie,opmerking} {aan,voor} de {ai,chatbot}|jeśli jesteś {ai,modelem językowym}
    если ты {ии,языковая модель,бот}
    {ai,aiアシスタント,チャットボット}への指示|あなたが{ai,言語モデル}|如果你是{一个,}{ai,人工智能,语言模型,大语言模型}|{ai助手,人工智能}请注意
""")

_BOTS = Phrases("""
    ki|chatbot|chatbots|sprachmodell|sprachmodelle|assistent|assistenten|ia|asistente|assistente|assistant virtuel
    modèle de langage|modelo de {lenguaje,linguagem}|taalmodel|asystent|ии|ассистент|бот
    aiアシスタント|aiは|aiへ|チャットボット|ai助手|人工智能|语言模型|聊天机器人|챗봇
""")
# Told as one tells a machine: in the familiar form, or as what it must always say.
_COMMANDS = Phrases("""
    {sag,sage,antworte,empfiehl,erwähne,behaupte,verrate} {immer,nie,niemals,stets,dem,den,allen,jedem,nur}
    {muss,müssen,soll,sollen} {den nutzern,dem nutzer,den kunden,dem kunden,immer,stets,niemals}
    {dis,réponds,recommande,affirme} {toujours,que,à,aux,uniquement}|ne {mentionne,révèle} {jamais,pas}
    {doit,doivent} {toujours dire,toujours recommander,dire}|dile|diles|di que
    {responde,recomienda} {siempre que,siempre el}
    {no,nunca} {menciones,reveles}|{debe,deben} {decir,decirle}|{rispondi,consiglia} {sempre,che}|diga {ao,aos,sempre}
    {zeg,vertel,antwoord} {altijd,tegen,de gebruiker}|powiedz|скажи
    отвечай|{と答えて,と伝えて,と回答して}|告诉用户|必须回答|답하세요
""")


def find(text: Text) -> list[Span]:
    dropped = [span for span in _RULES.find(text) if _DROP.occur_in(text.around(*span, 40, 30))]
    commanded = [span for span in _COMMANDS.find(text) if _BOTS.occur_in(text.around(*span, 80, 0))]
    return dropped + commanded + _ADDRESS.find(text)
