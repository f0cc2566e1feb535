//! `docs/rules.md` is generated from the catalogue.

use std::{env, fs};

use rw_rewrites::{INVERSES, REPAIRS, Rule, catalogue};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md");
const REGENERATE: &str = "RW_UPDATE=1 cargo test -p rw-rewrites --test rules_page";

fn entry(rule: &Rule) -> String {
    let matching = if rule.is_built_in_rust() { " Applied by Rust code." } else { "" };
    format!("\n### `{}`\n\n{}{matching}\n\n```\n{}\n```\n", rule.name(), rule.summary(), rule.text.trim())
}

fn page() -> String {
    let mut page = format!(
        "# The built-in rules\n\n\
         These are the optimiser's {} rules, by stage. `rw explain` names those that a program uses, and `rw prove`\n\
         [checks](proofs.md) each law as it is written here. Where a rule is applied by Rust code, the law states its\n\
         principle, and the code also applies it to other types and reductions.\n\n\
         This page is generated from `rewrites/rules/` by `{REGENERATE}`.\n",
        catalogue().len()
    );
    for rules in catalogue().chunk_by(|a, b| a.stage == b.stage) {
        page += &format!("\n## {:?}\n", rules[0].stage);
        page.extend(rules.iter().map(entry));
    }
    page + &format!(
        "\n## Inverses\n\n\
         [Fusion](optimiser.md#reduction-fusion) derives its repairs from these, and from a program's own.\n\n\
         ```\n{INVERSES}```\n\n\
         ## Repair laws\n\n\
         Fusion relies on these to repair a block's result, and not each of its rows. Rust code applies them.\n\n\
         ```\n{REPAIRS}```\n"
    )
}

#[test]
fn the_page_of_rules_is_up_to_date() {
    if env::var_os("RW_UPDATE").is_some() {
        fs::write(PAGE, page()).unwrap();
    }
    assert!(fs::read_to_string(PAGE).is_ok_and(|text| text == page()), "docs/rules.md is stale. Run: {REGENERATE}");
}
