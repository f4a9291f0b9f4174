"""Model-written running prose, in languages that are spelled in plain ASCII letters.

`o200k_base` has whole tokens for their common words, which other vocabularies break up.
"""

FITTED = {
    "Somali": (
        "Dowladda federaalka Soomaaliya ayaa maanta sheegtay in ay kordhin doonto miisaaniyadda "
        "waxbarashada iyo caafimaadka. Madaxweynaha ayaa la kulmay odayaasha dhaqanka iyo "
        "xildhibaanada baarlamaanka, waxaana ay ka wada hadleen arrimaha amniga iyo doorashooyinka "
        "soo socda. Dadka ku nool magaalada Muqdisho ayaa sheegay in qiimaha cuntada uu kor u "
        "kacay bilihii ugu dambeeyay. Sidoo kale, wasiirka ayaa ka codsaday beesha caalamka in ay "
        "gacan ka geysato sidii loo caawin lahaa qoysaska ay abaartu saameysay."
    ),
    "Somali chat": (
        "Waxaan rabaa inaan ogaado sida aan lacag ugu diri karo qoyskayga. Fadlan ii sheeg waxa "
        "aan u baahanahay iyo inta ay qaadanayso. Haddii aad awooddo, waxaad kaloo ii sheegi "
        "kartaa meesha ugu dhow ee aan ka heli karo adeeggan. Waad ku mahadsan tahay "
        "caawimaaddaada, laakiin weli ma fahmin sababta ay dhibaatadani u dhacday."
    ),
    "Swahili": (
        "Serikali imetangaza kwamba itaongeza fedha kwa ajili ya elimu na afya katika mwaka ujao. "
        "Wananchi wengi wamesema kuwa bei ya chakula imepanda sana, hivyo maisha yamekuwa magumu "
        "kuliko zamani. Waziri alisema kwamba watoto wote wanapaswa kwenda shule, lakini bado kuna "
        "changamoto nyingi katika maeneo ya vijijini. Kwa mujibu wa taarifa hiyo, kazi ya kujenga "
        "barabara mpya itaanza baada ya msimu wa mvua kumalizika."
    ),
    "Hausa": (
        "Gwamnatin tarayya ta bayyana cewa za ta kara yawan kudin da ake kashewa a fannin ilimi da "
        "lafiya. Shugaban kasa ya gana da gwamnonin jihohi domin tattaunawa kan matsalar tsaro da "
        "ta addabi yankin arewacin Najeriya. Mutane da dama sun ce farashin abinci ya tashi sosai "
        "a cikin wannan shekarar, kuma suna bukatar taimako daga hukumomi saboda halin da suke "
        "ciki."
    ),
    "Kinyarwanda": (
        "Leta y'u Rwanda yatangaje ko igiye kongera amafaranga ashyirwa mu burezi no mu buzima. "
        "Abaturage benshi bavuga ko ibiciro by'ibiribwa byazamutse cyane muri uyu mwaka, kandi ko "
        "bakeneye ubufasha. Umuyobozi w'akarere yavuze ko abana bose bagomba kujya mu ishuri, "
        "ariko ko hakiri ibibazo byinshi mu bice by'icyaro kubera ko imihanda itameze neza."
    ),
    "Zulu": (
        "Uhulumeni umemezele ukuthi uzokwandisa imali yezemfundo nezempilo ngonyaka ozayo. Abantu "
        "abaningi bathi amanani okudla akhuphuke kakhulu, futhi impilo isinzima kunakuqala. "
        "Ungqongqoshe uthe zonke izingane kufanele ziye esikoleni, kodwa kusekhona izinkinga "
        "eziningi ezindaweni zasemakhaya ngoba imigwaqo ayikho esimweni esihle."
    ),
}
HELD_OUT = {
    "Xhosa": (
        "Ndifuna ukwazi ukuba ndingayithumela njani imali kusapho lwam. Nceda undixelele ukuba "
        "yintoni efunekayo kwaye kuza kuthatha ixesha elingakanani. Abantu abaninzi bathi le "
        "nkonzo ilungile kakhulu, kodwa mna andikayisebenzisi ngaphambili kuba bendingenalo ulwazi."
    ),
    "Shona": (
        "Ndinoda kuziva kuti ndingatumira sei mari kumhuri yangu. Ndapota ndiudzei zvinodiwa uye "
        "kuti zvinotora nguva yakareba sei. Vanhu vazhinji vanoti basa iri rakanaka chaizvo, asi "
        "ini handisati ndamborishandisa nekuti ndakanga ndisina ruzivo rwakakwana."
    ),
    "Chichewa": (
        "Ndikufuna kudziwa momwe ndingatumizire ndalama kwa banja langa. Chonde ndiuzeni zomwe "
        "zikufunika komanso kuti zitenga nthawi yayitali bwanji. Anthu ambiri amanena kuti ntchito "
        "imeneyi ndi yabwino kwambiri, koma ine sindinayambe ndagwiritsapo chifukwa sindinkadziwa."
    ),
    "Malagasy": (
        "Nanambara ny governemanta fa hampitombo ny vola ho an'ny fanabeazana sy ny fahasalamana "
        "amin'ny taona ho avy. Maro ny olona milaza fa niakatra be ny vidin'ny sakafo, ary sarotra "
        "kokoa ny fiainana ankehitriny. Tokony handeha hianatra avokoa ny ankizy rehetra."
    ),
    "Tagalog": (
        "Gusto kong malaman kung paano ako makakapagpadala ng pera sa aking pamilya. Pakisabi sa "
        "akin kung ano ang mga kailangan at kung gaano ito katagal. Maraming tao ang nagsasabi na "
        "maganda ang serbisyong ito, ngunit hindi ko pa ito nasusubukan dahil wala akong panahon."
    ),
    "Oromo": (
        "Mootummaan waggaa dhufu keessatti baajata barnootaa fi fayyaa akka dabalu beeksiseera. "
        "Namoonni baay'een gatiin nyaataa akka malee dabaluu isaa dubbatu, jireenyis kan duraa "
        "caalaa ulfaataa ta'eera. Ijoolleen hundi gara mana barumsaa deemuu qabu jedhan."
    ),
    "Sesotho": (
        "Ke batla ho tseba hore na nka romela tjhelete jwang ho lelapa la ka. Ka kopo mpolelle "
        "hore na ho hlokahala eng le hore na ho tla nka nako e kae. Batho ba bangata ba re "
        "tshebeletso ena e ntle haholo, empa nna ha ke eso e sebedise hobane ke ne ke sa tsebe."
    ),
}
