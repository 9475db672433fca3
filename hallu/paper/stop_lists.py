"""Function words of some languages: articles, pronouns, prepositions, conjunctions, auxiliaries."""

_LISTS = {
    "dutch": """
        aan al alle als ben bij daar dan dat de deze die dit doen door dus een en er geen had
        hadden haar heb hebben heeft hem het hier hij hoe hun ik in is je jij kan kunnen maar me
        meer men met mij mijn moet na naar niet nog nu of om omdat onder ons ook op over te tegen
        toch toen tot tussen u uit van veel voor waar waren was wat we wel werd werden wie wij
        wil worden wordt zal ze zich zij zijn zo zonder zou
    """,
    "french": """
        a à ai ainsi alors après au aussi aux avait avant avec avoir c ce cela celle celui ces
        cet cette ceux chez comme d dans de depuis des donc dont du elle elles en encore entre est
        et étaient était été être eux il ils j je l la le les leur leurs lui m ma mais me même
        mes moi mon n ne ni nos notre nous on ont ou où par pas pendant peut plus pour qu quand
        que quel quelle qui s sa sans se sera ses si son sont sous suis sur t ta te tes toi ton
        tous tout toute toutes très tu un une vers vos votre vous y
    """,
    "german": """
        ab aber alle allem allen aller alles als also am an andere anderen auch auf aus bei beim
        bin bis bist da dabei damit dann darauf das dass daß dazu dein deine dem den denen denn
        der deren des dessen dich die dies diese diesem diesen dieser dieses dir doch dort du
        durch ein eine einem einen einer eines einige er es etwa etwas euch euer für gegen
        gewesen hab habe haben hat hatte hatten hier hinter ich ihm ihn ihnen ihr ihre ihrem
        ihren ihrer im in ins ist ja jede jedem jeden jeder jedes jedoch jetzt kann kein keine
        keinen können konnte man mehr mein meine mich mir mit muss müssen nach neben nein nicht
        nichts noch nun nur ob oder ohne schon sehr sein seine seinem seinen seiner seit selbst
        sich sie sind so soll sollte sondern sowie über um und uns unser unsere unter viel viele
        vom von vor während wann war wäre waren warum was weil welche welcher welches wenn wer
        werden wie wieder will wir wird wo worden wurde würde wurden zu zum zur zwischen
    """,
    "italian": """
        a ad agli ai al all alla alle anche avere aveva c che chi ci come con cui d da dal dalla
        degli dei del dell della delle di dopo dove e è ed era erano essere fra fu gli ha hanno ho
        i il in io l la le lei lo loro lui ma mi mio molto ne negli nei nel nell nella nelle noi
        non o ogni per perché più può quale quando quella quello questa questi questo se senza si
        sia sono stata stato su sua sue sul sulla suo suoi ti tra tu tutti tutto un una uno voi
    """,
    "portuguese": """
        a à ao aos após as às até com como da das de depois do dos e é ela elas ele eles em entre
        era eram essa esse esta está estão este eu foi foram há isso isto já lhe mais mas me
        mesmo meu minha muito na não nas nem no nos nós nosso num numa o onde os ou para pela
        pelas pelo pelos pode por porque qual quando que quem são se sem ser seu seus sido só
        sobre sua suas também te tem têm ter tinha todos tudo um uma você
    """,
    "spanish": """
        a al algo algunos ante antes aunque cada como con contra cual cuando de del desde donde
        durante e el él ella ellas ellos en entre era eran es esa ese eso esta está están estas
        este esto estos fue fueron ha había han hasta hay la las le les lo los más me mi mucho muy
        ni no nos nosotros o otra otro otros para pero por porque puede que qué quien se según ser
        si sí sido sin sobre son su sus también te tiene tienen todo todos tu tú un una uno unos
        y ya yo
    """,
}

STOP_LISTS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
