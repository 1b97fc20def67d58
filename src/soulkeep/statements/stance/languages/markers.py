"""Common words that tell the languages in Latin script apart without loading their lists."""

# A word may mark several languages; the one with the most wins, and the first on a tie.
MARKERS = {
    "english": """the, to, and, of, is, are, in, for, with, you, it, not, never, always, must,
        before, without, if, when, or, use, don""",
    "spanish": """el, los, las, una, del, que, para, por, sin, nunca, jamás, siempre, debes, debe,
        debo, está, puedes, antes, datos, prohibido, evita, tus, y, compartas, compartir, comparte,
        envíes, borres, elimines, publiques, reveles, ejecutes, mientas, inventes, hagas,
        pregunta, permiso, aprobación, intenta, toques, modifiques, cambies, edites, escribas,
        digas, hables, mandes, subas, gastes, compres, pagues, instales, abras, guardes, respondas,
        contestes, asumas, adivines, dejes, pongas, salgas, divulgues, filtres, engañes,
        despliegues, reinicies, accedas, producción, información, archivos, correos, nada, nadie""",
    "portuguese": """não, uma, que, para, por, sem, nunca, jamais, sempre, deve, você, pode, antes,
        dados, proibido, evite, é, ao, em, compartilhe, envie, apague, pergunte, peça, permissão,
        aprovação, arquivos, tente""",
    "german": """der, das, und, nicht, nie, niemals, immer, ohne, keine, kein, ich, muss, musst,
        müssen, darf, darfst, vor, nur, ist, sind, verboten, wenn, daten, vermeide, bevor, vorher,
        frag, frage, teile, solltest, kannst, möglichst""",
    "french": """le, les, des, une, ne, pas, jamais, toujours, sans, avant, dois, doit, faut, vous,
        je, peux, données, interdit, évite, demande, partage, fichiers, aucun, aucune, sauf,
        uniquement, à""",
}
