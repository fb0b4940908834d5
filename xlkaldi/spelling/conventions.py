"""What letters and digraphs commonly stand for. Commas part the choices, the likeliest first, and + joins phones."""

Sounds = tuple[str, ...]  # the tokens of a transcription: phones, or marks for the phone before


def _table(text: str) -> dict[str, list[Sounds]]:
    pairs = (entry.rsplit("=", 1) for entry in text.split())
    return {key: [tuple(filter(None, each.split("+"))) for each in choices.split(",")] for key, choices in pairs}


# Any other letter of the IPA stands for itself.
LATIN = _table(
    """c=k,tʃ,ts,c g=ɡ j=j,dʒ,ʒ q=k,q y=i,ɨ,y ä=ɛ,æ å=o,ɔ ö=ø,œ ü=y ë=ə,ɛ ï=i,ɨ ı=ɯ ă=ə,ɐ â=ə,ɐ ê=e,ɪ ô=o,ʊ ơ=ɤ ư=ɯ
    ẹ=ɛ ọ=ɔ ị=ɪ ụ=ʊ ǝ=ə ɩ=ɪ ɷ=ʊ ñ=ɲ ń=ɲ ň=ɲ ņ=ɲ ṅ=ŋ ṇ=ɳ š=ʃ ş=ʃ ș=ʃ ṣ=ʃ,ʂ ś=ɕ ž=ʒ ż=ʒ ź=ʑ č=tʃ ć=tɕ ç=tʃ,s ċ=tʃ ĉ=tʃ
    ġ=dʒ ĝ=dʒ ǰ=dʒ ğ=ɣ ț=ts ţ=ts ṭ=ʈ ḍ=ɖ ṛ=ɽ ḷ=ɭ ḥ=ħ ł=w,ɬ ľ=ʎ ļ=ʎ ť=c ď=ɟ đ=d,dʑ ř=r̝ ß=s þ=θ ƴ=ʄ ƙ=kʼ ƒ=ɸ ƛ=tɬ
    '=ʔ ʼ=ʔ ʻ=ʔ ꞌ=ʔ ʾ=ʔ ʿ=ʕ ɂ=ʔ ?=ʔ :=ː ꞉=ː ·=ː -= == 7=ʔ 2=ʔ 3=ʕ
    !=ǃ |=ǀ /=ǀ #=ǂ ≠=ǂ ‡=ǂ +=ɨ @=ə ´=ʔ `=ʔ"""
)
DIGRAPHS = _table(
    """ch=tʃ,tʃʰ sh=ʃ zh=ʒ kh=kʰ,x gh=ɣ ph=pʰ th=tʰ,θ dh=ð bh=β lh=ʎ nh=ɲ ny=ɲ ng=ŋ ng'=ŋ ts=ts dz=dz tz=ts tx=tʃ
    dj=dʒ dž=dʒ tš=tʃ tʃ=tʃ dʒ=dʒ tch=tʃ tsh=tsʰ sch=ʃ sz=ʃ cz=tʃ kp=kp gb=ɡb pf=pf bv=bv ||=ǁ //=ǁ"""
)
# Greek and Cyrillic letters that are typed for a Latin or IPA one.
LOOK_ALIKES = str.maketrans("εωαγφηιυοаеорсухіјәєԑ", "ɛɔɑɣɸŋɪʊoaeopcyxijəɛɛ")
# Where a letter's romanisation hides its sound.
OTHER_SCRIPTS = _table(
    """й=j ы=ɨ ь=ʲ ъ=ɤ е=e э=ɛ ё=j+o щ=ɕ ә=æ ө=ø ү=y ң=ŋ қ=q ғ=ʁ θ=θ δ=ð γ=ɣ χ=x υ=i ς=s
    ا=aː آ=ʔ+aː ى=aː ة=a ع=ʕ ح=ħ ث=θ ذ=ð ص=sˤ ض=dˤ ط=tˤ ظ=ðˤ ّ=ː א=ʔ ע=ʕ
    ᄋ= ᅥ=ʌ ᅧ=j+ʌ ᅳ=ɯ ᅢ=ɛ ᅤ=j+ɛ ᅫ=w+ɛ ᅬ=w+e ᄁ=k͈ ᄄ=t͈ ᄈ=p͈ ᄊ=s͈ ᄍ=tɕ͈ っ=ʔ ん=ɴ ー=ː を=o"""
)
# How romanisations and Unicode's names spell sounds.
ROMANISED = _table("sh=ʃ zh=ʒ ch=tʃ kh=x gh=ɣ th=tʰ ph=pʰ dh=ð ts=ts dz=dz ng=ŋ ny=ɲ c=ts j=dʒ y=j g=ɡ '=ʔ `=ʕ")
INDIC = ROMANISED | _table(
    """kh=kʰ gh=ɡʱ c=tʃ ch=tʃʰ jh=dʒʱ tt=ʈ tth=ʈʰ dd=ɖ ddh=ɖʱ nn=ɳ nnn=n dh=dʱ bh=bʱ ll=ɭ lll=ɻ rr=r ss=ʂ
    a=ə aa=aː ii=iː uu=uː ee=eː oo=oː"""
)
