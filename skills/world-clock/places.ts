/** Names that neither the zone database nor the list of countries gives. Lower case, without accents. */
export const OTHER_NAMES: Record<string, string> = {
  "UTC": "utc, gmt, zulu, z",
  "America/New_York":
    "et, est, edt, eastern, us eastern, nyc, new york city, washington, washington dc, boston, philadelphia, atlanta, " +
    "miami, orlando, tampa, charlotte, raleigh, pittsburgh, baltimore, cleveland, cincinnati",
  "America/Chicago":
    "ct, cst, cdt, central, us central, houston, dallas, austin, san antonio, minneapolis, new orleans, " +
    "nashville, memphis, st louis, kansas city, milwaukee, oklahoma city",
  "America/Denver": "mt, mst, mdt, mountain, us mountain, salt lake city, albuquerque, el paso",
  "America/Los_Angeles":
    "pt, pst, pdt, pacific, us pacific, la, sf, san francisco, san diego, seattle, las vegas, sacramento, " +
    "oakland, palo alto, silicon valley",
  "America/Toronto": "ottawa, montreal, quebec city",
  "America/Edmonton": "calgary",
  "America/Mexico_City": "guadalajara",
  "America/Sao_Paulo": "rio de janeiro, rio, brasilia, belo horizonte",
  "America/Argentina/Buenos_Aires": "argentina",
  "America/Bogota": "medellin",
  "America/Guayaquil": "quito",
  "America/Panama": "panama city",
  "Europe/London":
    "bst, uk, england, scotland, wales, britain, manchester, liverpool, edinburgh, glasgow, cardiff",
  "Europe/Paris": "cet, cest, central european, lyon, marseille, toulouse",
  "Europe/Berlin": "germany, munich, frankfurt, hamburg, cologne, stuttgart, dusseldorf",
  "Europe/Madrid": "barcelona, seville",
  "Europe/Lisbon": "porto",
  "Europe/Rome": "milan, naples, turin, florence, venice",
  "Europe/Zurich": "geneva, bern, basel",
  "Europe/Amsterdam": "rotterdam, the hague, holland",
  "Europe/Warsaw": "krakow",
  "Europe/Stockholm": "gothenburg",
  "Europe/Athens": "eet, eest, eastern european",
  "Europe/Kyiv": "kyiv, lviv, kharkiv",
  "Europe/Moscow": "msk, st petersburg, saint petersburg",
  "Europe/Istanbul": "turkey, ankara, izmir",
  "Africa/Johannesburg": "sast, cape town, durban, pretoria",
  "Africa/Lagos": "abuja",
  "Africa/Casablanca": "rabat, marrakech",
  "Asia/Jerusalem": "tel aviv",
  "Asia/Dubai": "uae, abu dhabi",
  "Asia/Qatar": "doha",
  "Asia/Riyadh": "jeddah, mecca",
  "Asia/Karachi": "lahore, islamabad",
  "Asia/Kolkata": "ist, india, kolkata, mumbai, bombay, delhi, new delhi, bangalore, bengaluru, chennai, " +
    "hyderabad, pune, ahmedabad",
  "Asia/Kathmandu": "nepal, kathmandu",
  "Asia/Yangon": "myanmar, yangon",
  "Asia/Ho_Chi_Minh": "vietnam, ho chi minh, ho chi minh city, hanoi",
  "Asia/Kuala_Lumpur": "malaysia",
  "Asia/Makassar": "bali",
  "Asia/Singapore": "sgt",
  "Asia/Hong_Kong": "hkt",
  "Asia/Shanghai":
    "china, beijing, peking, shenzhen, guangzhou, chengdu, chongqing, wuhan, hangzhou, tianjin",
  "Asia/Seoul": "kst, korea, busan",
  "Asia/Tokyo": "jst, osaka, kyoto, yokohama, nagoya, sapporo",
  "Australia/Sydney": "aest, aedt, canberra",
  "Pacific/Auckland": "nzst, nzdt, new zealand, wellington, christchurch",
};

/** States and provinces, by each zone that covers much of them. Postal codes are read only after a comma. */
export const STATES: Record<string, string> = {
  "America/New_York":
    "connecticut ct, delaware de, district of columbia dc, florida fl, georgia ga, indiana in, kentucky ky, " +
    "maine me, maryland md, massachusetts ma, michigan mi, new hampshire nh, new jersey nj, new york ny, " +
    "north carolina nc, ohio oh, pennsylvania pa, rhode island ri, south carolina sc, tennessee tn, " +
    "vermont vt, virginia va, west virginia wv",
  "America/Chicago":
    "alabama al, arkansas ar, illinois il, iowa ia, kansas ks, kentucky ky, louisiana la, minnesota mn, " +
    "mississippi ms, missouri mo, nebraska ne, north dakota nd, oklahoma ok, south dakota sd, tennessee tn, " +
    "texas tx, wisconsin wi, florida fl, indiana in",
  "America/Denver":
    "colorado co, idaho id, montana mt, new mexico nm, south dakota sd, utah ut, wyoming wy, " +
    "texas tx, nebraska ne, north dakota nd",
  "America/Phoenix": "arizona az",
  "America/Los_Angeles": "california ca, idaho id, nevada nv, oregon or, washington wa",
  "America/Anchorage": "alaska ak",
  "Pacific/Honolulu": "hawaii hi",
  "America/Toronto": "ontario on, quebec qc",
  "America/Edmonton": "alberta ab",
  "America/Vancouver": "british columbia bc",
  "Australia/Sydney": "new south wales nsw",
  "Australia/Brisbane": "queensland qld",
  "Australia/Perth": "western australia wa",
};
