//! Runs the examples of the language reference.
//!
//! A block of `rw` ends in `# gives: JSON` or `# error: words`. A block whose fence also names a file is that file.

use crate::world::World;

#[test]
fn every_example_gives_what_it_says() {
    let blocks = include_str!("../../../docs/language.md").split("```").skip(1).step_by(2);
    let (mut world, mut examples) = (World::default(), Vec::new());
    for (fence, text) in blocks.map(|block| block.split_once('\n').unwrap()) {
        match fence.split_once(' ') {
            Some((_, file)) => world = world.file(file, text),
            None => examples.push(text),
        }
    }
    assert!(!examples.is_empty());
    for example in examples {
        match (example.split_once("# gives:"), example.split_once("# error:")) {
            (Some((program, result)), _) => world.gives(program, &result.replace("\n#", "")),
            (_, Some((program, words))) => world.fails(program, words.trim()),
            _ => panic!("this example says nothing of its result:\n{example}"),
        }
    }
}
