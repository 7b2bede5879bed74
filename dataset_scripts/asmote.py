"""python dataset_scripts/asmote.py FOLDER, then datasets.load_dataset(FOLDER, "14res")."""

from absa_extract.data.corpora.to_parquet import export_script

if __name__ == "__main__":
    export_script("asmote")
