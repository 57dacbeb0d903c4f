use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

fn mask_of(secrets: &[&str]) -> Mask {
    let mut known = Secrets::default();
    for secret in secrets {
        known.add(secret);
    }
    known.mask()
}

#[test]
fn overlapping_secrets_leave_nothing() {
    assert_eq!(mask_of(&["abcdef", "defghi", "cd"]).text("<abcdefghi>"), "<***>");
}

#[test]
fn base64_is_masked_at_every_alignment() {
    let mask = mask_of(&["correct-horse-battery"]);
    for user in ["a:", "ab:", "abc:"] {
        let masked = mask.text(&STANDARD.encode(format!("{user}correct-horse-battery!")));
        assert!(masked.contains("***") && masked.len() <= 14, "{masked}");
    }
}

#[test]
fn the_last_line_of_wrapped_base64_is_masked_whatever_follows_the_secret() {
    let secret = "0123456789".repeat(10);
    let encoded = STANDARD.encode(format!("{secret}\n"));
    let wrapped = format!("{}\n{}", &encoded[..76], &encoded[76..]);
    assert_eq!(mask_of(&[&secret]).text(&wrapped), "***\n***Qo=");
}

#[test]
fn the_result_does_not_depend_on_how_the_stream_is_cut() {
    let mask = mask_of(&["hunter2@hunter2", "ter2-tail", "22"]);
    let text = format!("{}\nend hunter2@hunter2", r"..hunter2\u0040hunter2-tail.1229.22.".repeat(5000));
    for size in [1, 7, 4096, 70_011] {
        let mut stream = MaskedStream::default();
        let mut out: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| stream.push(&mask, piece)).collect();
        out.extend(stream.finish(&mask));
        assert!(out == format!("{}\nend ***", "..***.1229.***.".repeat(5000)).as_bytes(), "pieces of {size}");
    }
}

/// Each spelling is what the named program printed for the secret.
#[test]
fn a_secret_is_masked_as_each_language_writes_it() {
    let mask = mask_of(&["p@s/s <w>&'ö\"!(*)~+%41\\n😀"]);
    let spellings = [
        ("Node, encodeURIComponent", "p%40s%2Fs%20%3Cw%3E%26'%C3%B6%22!(*)~%2B%2541%5Cn%F0%9F%98%80"),
        ("Node, encodeURI", "p@s/s%20%3Cw%3E&'%C3%B6%22!(*)~+%2541%5Cn%F0%9F%98%80"),
        ("Node, URLSearchParams", "p%40s%2Fs+%3Cw%3E%26%27%C3%B6%22%21%28*%29%7E%2B%2541%5Cn%F0%9F%98%80"),
        ("Node, JSON.stringify", r#"p@s/s <w>&'ö\"!(*)~+%41\\n😀"#),
        ("Node, JSON in a URL", "p%40s%2Fs%20%3Cw%3E%26'%C3%B6%5C%22!(*)~%2B%2541%5C%5Cn%F0%9F%98%80"),
        ("Node, JSON in JSON", r#"p@s/s <w>&'ö\\\"!(*)~+%41\\\\n😀"#),
        ("Python, json.dumps", r#"p@s/s <w>&'\u00f6\"!(*)~+%41\\n\ud83d\ude00"#),
        ("Python, repr", r#"p@s/s <w>&\'ö"!(*)~+%41\\n😀"#),
        ("Python, repr of bytes", r#"p@s/s <w>&\'\xc3\xb6"!(*)~+%41\\n\xf0\x9f\x98\x80"#),
        ("Python, quote", "p%40s/s%20%3Cw%3E%26%27%C3%B6%22%21%28%2A%29~%2B%2541%5Cn%F0%9F%98%80"),
        ("Python, quote_plus", "p%40s%2Fs+%3Cw%3E%26%27%C3%B6%22%21%28%2A%29~%2B%2541%5Cn%F0%9F%98%80"),
        ("Python, html.escape", r"p@s/s &lt;w&gt;&amp;&#x27;ö&quot;!(*)~+%41\n😀"),
        ("Python, ElementTree", r#"p@s/s &lt;w&gt;&amp;'&#246;"!(*)~+%41\n&#128512;"#),
        ("Python, shlex.quote", r#"p@s/s <w>&'"'"'ö"!(*)~+%41\n😀"#),
        ("Python, csv", r#"p@s/s <w>&'ö""!(*)~+%41\n😀"#),
        ("PHP, json_encode", r#"p@s\/s <w>&'\u00f6\"!(*)~+%41\\n\ud83d\ude00"#),
        ("PHP, json_encode with JSON_HEX_*", r"p@s\/s \u003Cw\u003E\u0026\u0027\u00f6\u0022!(*)~+%41\\n\ud83d\ude00"),
        ("PHP, urlencode", "p%40s%2Fs+%3Cw%3E%26%27%C3%B6%22%21%28%2A%29%7E%2B%2541%5Cn%F0%9F%98%80"),
        ("PHP, htmlspecialchars", r"p@s/s &lt;w&gt;&amp;&#039;ö&quot;!(*)~+%41\n😀"),
        ("PHP, var_export", r#"p@s/s <w>&\'ö"!(*)~+%41\\n😀"#),
        ("Go, json.Marshal", r#"p@s/s \u003cw\u003e\u0026'ö\"!(*)~+%41\\n😀"#),
        ("Go, xml.EscapeText", r"p@s/s &lt;w&gt;&amp;&#39;ö&#34;!(*)~+%41\n😀"),
        ("Go, XML in JSON", r"p@s/s \u0026lt;w\u0026gt;\u0026amp;\u0026#39;ö\u0026#34;!(*)~+%41\\n😀"),
        ("Go, %+q", r#"p@s/s <w>&'\u00f6\"!(*)~+%41\\n\U0001f600"#),
        ("Go, url.UserPassword", "p%40s%2Fs%20%3Cw%3E&%27%C3%B6%22%21%28%2A%29~+%2541%5Cn%F0%9F%98%80"),
        ("Go, url.PathEscape", "p@s%2Fs%20%3Cw%3E&%27%C3%B6%22%21%28%2A%29~+%2541%5Cn%F0%9F%98%80"),
        ("bash -x", r#"p@s/s <w>&'\''ö"!(*)~+%41\n😀"#),
        ("bash, printf %q", r#"p@s/s\ \<w\>\&\'ö\"\!\(\*\)~+%41\\n😀"#),
        ("bash, declare -p", r#"p@s/s <w>&'ö\"!(*)~+%41\\n😀"#),
        ("bash, printf %q in the C locale", r#"p@s/s <w>&\'\303\266"!(*)~+%41\\n\360\237\230\200"#),
    ];
    for (writer, spelling) in spellings {
        assert_eq!(mask.text(&format!("100% a\\tb [{spelling}] &amp;")), "100% a\\tb [***] &amp;", "{writer}");
    }
}

#[test]
fn a_secret_of_short_lines_is_masked_where_its_line_breaks_are_escaped() {
    assert_eq!(mask_of(&["ab\ncd\nef"]).text(r"ab\ncd\nef ab%0Acd%0aef ab"), "*** *** ab");
}

#[test]
fn the_password_inside_a_secret_is_masked_and_its_host_and_user_are_not() {
    let docker = format!(r#"{{"auths":{{"db.example":{{"auth":"{}"}}}}}}"#, STANDARD.encode("shop:s3cr@t"));
    let encoded = STANDARD.encode("host: db.example\npassword: s3cr@t\n");
    for (secret, password) in [
        (r#"{"user": "shop", "host": "db.example", "password": "s3cr@t"}"#, "s3cr@t"),
        (r#"{"user":"shop","clientSecret":"a \"b\" \u00f6\/c"}"#, "a \"b\" ö/c"),
        (r#"{"user":"shop","password":73914628}"#, "73914628"),
        (r#"{"SecretString":"{\"user\":\"shop\",\"password\":\"s3cr@t\"}"}"#, "s3cr@t"),
        (r#"{"url":"postgres:\/\/shop:s3cr%40t@db.example\/shop"}"#, "s3cr@t"),
        ("DB_USER=shop\nDB_HOST=db.example\nDB_PASSWORD=s3cr@t\nUSE_AUTH=true", "s3cr@t"),
        ("DB_PASS=two words, and more # a note\r\nDB_USER=shop", "two words, and more"),
        ("DB_PASSWORD_PROD=s3cr@t99", "s3cr@t99"),
        (r#"{"password_prod":"s3cr@t99"}"#, "s3cr@t99"),
        ("shop:s3cret99@tcp(db.example:3306)/shop", "s3cret99"),
        ("export API_TOKEN='a #b'", "a #b"),
        ("user: shop\npassword: 'it''s'", "it's"),
        ("[default]\naws_secret_access_key = s3cr@t", "s3cr@t"),
        ("postgres://shop:s3cr%40t@db.example:5432/shop", "s3cr@t"),
        ("postgres://shop:s3/cr@t@db.example/shop", "s3/cr@t"),
        ("redis://:s3cret@db.example,redis://:other@db.example", "s3cret"),
        ("https://0123456789abcdef@db.example/shop.git", "0123456789abcdef"),
        ("jdbc:mysql://db.example/shop?user=shop&password=s3cr%40t&ssl=true", "s3cr@t"),
        ("Server=db.example;User Id=shop;Password=a b&c;Encrypt=true", "a b&c"),
        ("host=db.example password=s3cr@t user=shop", "s3cr@t"),
        ("<server><username>shop</username><password>a&amp;b&lt;c</password></server>", "a&b<c"),
        ("machine db.example login shop password s3cr@t", "s3cr@t"),
        ("Bearer abcd.efgh", "abcd.efgh"),
        (&docker, "s3cr@t"),
        (&encoded, "s3cr@t"),
    ] {
        let masked = mask_of(&[secret]).text(&format!("true: shop at db.example:5432 with {password}."));
        assert_eq!(masked, "true: shop at db.example:5432 with ***.", "{secret}");
    }
}

#[test]
fn a_long_host_before_a_port_is_not_taken_for_a_token() {
    let mask = mask_of(&["https://shop.internal.example.com:8443/hook"]);
    assert_eq!(mask.text("shop.internal.example.com:8443"), "shop.internal.example.com:8443");
}

#[test]
fn a_very_short_secret_is_masked_only_as_a_word_of_its_own() {
    assert_eq!(mask_of(&["22"]).text("ssh -p 22 host:22 a1229f 220"), "ssh -p *** host:*** a1229f 220");
}

#[test]
fn a_large_secret_is_masked_as_a_small_one_is() {
    let file: String = (0..400).map(|line| format!("name{line} = value-{}\n", line * 7919)).collect();
    let file = file + "password = p@ss'word\nname1 = value-7919 and more\n";
    assert!(file.len() > LONGEST_IN_AUTOMATON);
    let mask = mask_of(&[&file]);
    assert_eq!(mask.text(&file), "***\n".repeat(402));
    assert_eq!(mask.text(&STANDARD.encode(&file)), "***");
    assert_eq!(mask.text(&serde_json::json!(file.trim()).to_string()), "\"***\"");
    let others = "p%40ss'word, name1 = value-7919 and so on, name1 = value-791";
    assert_eq!(mask.text(others), "***, *** and so on, name1 = value-791");
}
