"""The method of Ricco, Cima and Di Pietro, to be read beside their paper.

*Hallucination Detection: A Probabilistic Framework Using Embeddings Distance Analysis.* Texts and
arrays go in and arrays come out: nothing here knows of a study. docs/method.md gives the choices
made where the paper is silent.

| In the paper          | Step                                                | Module     |
| --------------------- | --------------------------------------------------- | ---------- |
| 3.2 Dataset           | Which r responses train, and which t test           | design     |
| 3.3 Training, Fig. 2  | Clean a response, and stem its words                | cleaning   |
|                       | Its top n keywords, by KeyBERT                      | keywords   |
|                       | Their BERT embedding                                | embeddings |
| 3.3, Table 1          | Minkowski distances inside each class               | distances  |
| 4.1, Fig. 4, Table 2  | Boxes, KL divergence and Wilcoxon's test            | statistics |
| 3.4 Test, Fig. 3      | A Gaussian KDE of each class's distances            | kde        |
|                       | Sum the log-densities; the higher class wins        | classifier |
| 4.2, Table 3, Fig. 6  | Accuracy and F1                                     | metrics    |
| 4 Results             | All of that for every (r, n, p)                     | grid       |

Start with `classifier`, which is the method for one cell in a page. `grid` gives the same figures
for many cells at once, by sharing their distances.

The other modules serve these: `stop_lists` has other languages' stop words, `mixture` is a KDE as
it is stored, `sampling` bounds the cost of studies far larger than the paper's, and `norms`, `gpu`,
`sorting`, `compiling` and `threads` make it quick.
"""
